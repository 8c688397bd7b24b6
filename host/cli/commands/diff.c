#include "view/text/diff.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "profile/diff/gate.h"
#include "view/function_search.h"

#include <math.h>

enum {
    TERMINAL_ROWS = 30
};

static const struct option options[] = {
    {"fail-above", OPTION_REAL, "PERCENT",
     "Exit with 3 if the total cost, sleep left out, grew by more than this and than the noise; "
     "with 1 if the captures cannot show that."},
    {"function", OPTION_TEXT, "NAME",
     "Hold this function to --fail-above too, with its callees where both captures measured them.",
     .repeats = true},
    {"inline", OPTION_FLAG, NULL, "Charge inlined functions, and not those that hold their code."},
    {"task", OPTION_TEXT, "NAME", "Compare only the samples of this RTOS task."},
    {"limit", OPTION_INTEGER, "N",
     "List at most N rows, or with 0, all. The default is a screenful on a terminal, else all.",
     .letter = 'n'},
    {"json", OPTION_FLAG, NULL, "Print one JSON object, with every row."},
    {0},
};

struct verdict {
    struct gate gate;
    struct error grown; /* What grew too much; empty for a pass. */
    const char *gone;   /* A named function that the new capture lacks. */
    double unseen;      /* In percent: the greatest growth that the noise could hide. */
};

static void judge(struct verdict *verdict, const char *what, const struct change *change)
{
    if (gate_is_exceeded(&verdict->gate, change))
        error_append(&verdict->grown, "%s%s (%s)", verdict->grown.text[0] ? ", " : "", what,
                     diff_percent(change).text);
    verdict->unseen = fmax(verdict->unseen, 100 * change->noise / change->cost[SIDE_OLD]);
}

/* False where no row has the name. */
static bool judge_function(struct verdict *verdict, const char *name, bool exactly)
{
    const struct comparison *comparison = verdict->gate.comparison;
    bool found = false;
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct compared_row *row = &comparison->rows.items[i];
        if (!function_search_matches(name, row->row->name, row->row->file, exactly))
            continue;
        found = true;
        judge(verdict, row->row->name, &row->total);
        if (row->rows[SIDE_NEW] == MAP_NONE)
            verdict->gone = row->row->name;
    }
    return found;
}

static enum status apply_gate(const struct arguments *arguments, struct verdict *verdict,
                              struct error *err)
{
    enum status status = gate_check_runs(&verdict->gate, err);
    if (status != STATUS_OK)
        return status;
    judge(verdict, "the total cost", &verdict->gate.comparison->whole);
    const char *name;
    for (size_t i = 0; (name = arguments_nth(arguments, "function", i)) != NULL; i++) {
        if (!judge_function(verdict, name, true) && !judge_function(verdict, name, false))
            return error_set(err,
                             "neither capture has a function named '%s'; check the name in "
                             "`fwprof report`, or pass --inline if it was inlined",
                             name);
    }
    if (verdict->grown.text[0])
        return STATUS_OK;
    if (verdict->gone)
        return error_set(err,
                         "%s is gone from the new capture; if it was inlined, pass --inline, and "
                         "if it was renamed, take a new baseline",
                         verdict->gone);
    return gate_check_pass(&verdict->gate, err);
}

static enum status print(const struct arguments *arguments, const struct comparison *comparison,
                         bool failed, struct error *err)
{
    struct terminal terminal = terminal_of(stdout);
    struct buffer out = {0};
    bool json = arguments_has(arguments, "json");
    uint64_t limit =
        arguments_integer(arguments, "limit", terminal.interactive ? TERMINAL_ROWS : 0);
    if (json)
        diff_json(&out, comparison, failed);
    else
        diff_text(&out, comparison, &terminal, (size_t)limit);
    enum status status = console_result(&out, err);
    buffer_free(&out);

    for (int side = 0; status == STATUS_OK && !json && side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->summaries[side].profile;
        for (size_t i = 0; i < profile->warnings.count; i++)
            console_warning("%s: %s", arguments->operands.items[side],
                            profile->warnings.items[i].text);
    }
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    bool gated = arguments_has(arguments, "fail-above");
    if (!gated && arguments_has(arguments, "function"))
        return error_usage(err, "--function goes with --fail-above");

    struct profile *profiles[SIDE_COUNT] = {0};
    struct comparison comparison = {0};
    double allowed = arguments_real(arguments, "fail-above", 0);
    struct verdict verdict = {{&comparison, allowed, arguments_has(arguments, "function")}};
    enum status status = STATUS_OK;
    for (int side = 0; status == STATUS_OK && side < SIDE_COUNT; side++)
        status = loading_read(arguments, &arguments->operands.items[side], 1, &profiles[side], err);
    if (status == STATUS_OK)
        status = comparison_build(
            &comparison, profiles[SIDE_OLD], profiles[SIDE_NEW],
            (struct summary_options){.inlined = arguments_has(arguments, "inline")}, err);
    if (status == STATUS_OK && gated && apply_gate(arguments, &verdict, err) != STATUS_OK) {
        error_prefix(err, "the gate cannot judge");
        status = STATUS_FAILED;
    }
    if (status == STATUS_OK)
        status = print(arguments, &comparison, verdict.grown.text[0] != '\0', err);
    if (status == STATUS_OK && verdict.grown.text[0]) {
        console_note("grew by more than %g%%: %s", allowed, verdict.grown.text);
        *exit_status = EXIT_STATUS_REGRESSION;
    } else if (status == STATUS_OK && verdict.unseen > allowed && isfinite(verdict.unseen)) {
        console_note("the sampling noise hides any growth below %.1f%%; take more samples, or use "
                     "`fwprof run --exact`",
                     verdict.unseen);
    }
    comparison_free(&comparison);
    profile_free(profiles[SIDE_OLD]);
    profile_free(profiles[SIDE_NEW]);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .summary = "compare two captures, before and after a change",
    .usage = "OLD NEW [--fail-above PERCENT] [--json]",
    .description =
        "Matches functions by name across two builds, and shows how each one's own cost and share "
        "changed. The cost is instructions for exact captures, and time for the others. A change "
        "that sampling alone could have made is marked with a ~.\n"
        "Both captures must cover the same amount of work, as with `fwprof run --until`. The same "
        "duration does only for firmware that is idle between its jobs: otherwise a slower program "
        "costs no more, it only gets less done.",
    .min_operands = 2,
    .max_operands = 2,
    .options = {options, core_options},
    .examples =
        (const struct example[]){
            {"Compare the last capture with the one before.",
             "fwprof diff profile.fwprof.old profile.fwprof"},
            {"Fail a CI job if the program, or crc32, got over 1% slower.",
             "fwprof diff main.fwprof new.fwprof --fail-above 1 --function crc32"},
            {0},
        },
    .run = run,
};
