#include "base/text.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "view/json.h"
#include "view/text/report.h"
#include "view/text/timeline.h"

#include <string.h>

enum {
    TERMINAL_ROWS = 12,
    NAMES_LISTED = 12,
};

static const struct option options[] = {
    {"worst", OPTION_TEXT, "NAME",
     "Tell why NAME's longest case was long, and why its latest was late."},
    {"budget", OPTION_TEXT, "NAME=SECONDS",
     "Exit with 3 if NAME ever took longer, and with 1 if it was never seen.", .repeats = true},
    {"limit", OPTION_INTEGER, "N",
     "List at most N rows of each kind, or with 0, all. The default is 12 on a terminal, else all.",
     .letter = 'n'},
    {"json", OPTION_FLAG, NULL, "Print one JSON object, with every row."},
    {0},
};

struct budget {
    struct buffer name;
    double seconds;
};

struct request {
    const struct arguments *arguments;
    VECTOR(struct budget) budgets;
    bool json;
    struct terminal terminal;
    struct profile *profile;
    struct latencies latencies;
    struct buffer out;
};

static enum status read_budgets(struct request *request, struct error *err)
{
    const char *text;
    for (size_t i = 0; (text = arguments_nth(request->arguments, "budget", i)) != NULL; i++) {
        const char *equals = strrchr(text, '=');
        if (!vector_resize(&request->budgets, i + 1))
            return error_no_memory(err);
        struct budget *budget = &request->budgets.items[i];
        if (!equals || equals == text || !text_to_seconds(equals + 1, &budget->seconds))
            return error_usage(
                err, "--budget takes a name and a time, such as control=2ms, not '%s'", text);
        buffer_append(&budget->name, text, (size_t)(equals - text));
        if (budget->name.failed)
            return error_no_memory(err);
    }
    return STATUS_OK;
}

static enum status check_events(const struct profile *profile, struct error *err)
{
    if (profile->trace_events)
        return replay_check(profile, err);
    return error_set(err,
                     "the capture has no events, and samples alone give no durations; name "
                     ".events in the runtime's configuration, use `fwprof run --exact --trace`, or "
                     "trace interrupts over SWO");
}

static enum status check_name(const struct latencies *latencies, const char *name,
                              struct error *err)
{
    const char *nearest = NULL;
    bool is_unfinished = false;
    for (size_t i = 0; i < latencies->rows.count; i++) {
        const struct latency_row *row = &latencies->rows.items[i];
        if (latency_row_matches(row, name) && row->wall.count)
            return STATUS_OK;
        is_unfinished |= latency_row_matches(row, name);
        if (!nearest && text_distance(row->name, name) <= TEXT_LARGEST_TYPO)
            nearest = row->name;
    }
    if (is_unfinished)
        return error_set(err, "'%s' was never seen both to begin and to end, so it has no duration",
                         name);
    error_write(err, "no span, task, interrupt or function named '%s' was seen from start to end",
                name);
    if (nearest)
        error_append(err, "; did you mean '%s'?", nearest);
    for (size_t i = 0; !nearest && i < latencies->rows.count && i < NAMES_LISTED; i++)
        error_append(err, "%s%s", i ? ", " : "; among those seen are ",
                     latencies->rows.items[i].name);
    return STATUS_FAILED;
}

/* Where several things have the name, each gets its story. */
static enum status tell_stories(struct request *request, const char *name, struct error *err)
{
    enum status status = check_name(&request->latencies, name, err);
    const char *separator = "";
    for (size_t i = 0; status == STATUS_OK && i < 2 * request->latencies.rows.count; i++) {
        const struct latency_row *row = &request->latencies.rows.items[i / 2];
        enum story_subject subject = i % 2 ? STORY_LATEST : STORY_LONGEST;
        if (!latency_row_matches(row, name) || !story_exists(row, subject))
            continue;
        struct story story;
        status = story_tell(&story, &request->latencies, row, subject, err);
        if (status == STATUS_OK && request->json) {
            story_json(&request->out, &story, row, subject);
        } else if (status == STATUS_OK) {
            buffer_string(&request->out, separator);
            separator = "\n";
            story_text(&request->out, &story, &request->terminal);
        }
        buffer_free(&story.lines);
    }
    return status;
}

static enum status append_json(struct request *request, const char *worst, struct error *err)
{
    struct buffer *out = &request->out;
    buffer_u8(out, '{');
    json_count(out, "version", 1, true);
    report_json_facts(out, request->profile);
    json_count(out, "event_gaps", request->latencies.gaps, true);
    json_open(out, "rows", '[');
    for (size_t i = 0; i < request->latencies.rows.count; i++)
        latency_json_row(out, &request->latencies.rows.items[i]);
    buffer_u8(out, ']');
    enum status status = STATUS_OK;
    if (worst) {
        json_open(out, "stories", '[');
        status = tell_stories(request, worst, err);
        buffer_u8(out, ']');
    }
    buffer_string(out, "}\n");
    return status;
}

static enum status print(struct request *request, struct error *err)
{
    const char *worst = arguments_text(request->arguments, "worst", NULL);
    size_t limit = (size_t)arguments_integer(request->arguments, "limit",
                                             request->terminal.interactive ? TERMINAL_ROWS : 0);
    enum status status = STATUS_OK;
    if (request->json) {
        status = append_json(request, worst, err);
    } else if (worst) {
        status = tell_stories(request, worst, err);
    } else {
        report_heading(&request->out, request->profile, &request->terminal);
        latency_text(&request->out, &request->latencies, &request->terminal, limit);
    }
    if (status == STATUS_OK)
        status = console_result(&request->out, err);
    if (!request->json)
        console_profile_warnings(request->profile);
    return status;
}

static bool exceeds(const struct latency_row *row, const struct budget *budget)
{
    const char *kind = latency_kind_name(row->kind);
    struct short_text limit = text_seconds(budget->seconds);
    if (row->wall.max > budget->seconds)
        console_note("over budget: %s (%s) took %s at %s, and may take %s; see --worst", row->name,
                     kind, text_seconds(row->wall.max).text, text_moment(row->wall.max_at).text,
                     limit.text);
    else if (row->longest_part > budget->seconds)
        console_note(
            "over budget: %s (%s) took at least %s, of which one end is missing, and may take %s",
            row->name, kind, text_seconds(row->longest_part).text, limit.text);
    else if (row->wall.count)
        console_note("within budget: %s (%s) took at most %s, of %s", row->name, kind,
                     text_seconds(row->wall.max).text, limit.text);
    return row->wall.max > budget->seconds || row->longest_part > budget->seconds;
}

/* A name that was never seen is an error, but hides the verdict on no other. */
static enum status check_budgets(const struct request *request, int *exit_status, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; i < request->budgets.count; i++) {
        const struct budget *budget = &request->budgets.items[i];
        const char *name = buffer_text(&budget->name);
        bool is_over = false;
        for (size_t j = 0; j < request->latencies.rows.count; j++) {
            const struct latency_row *row = &request->latencies.rows.items[j];
            is_over |= latency_row_matches(row, name) && exceeds(row, budget);
        }
        if (is_over)
            *exit_status = EXIT_STATUS_REGRESSION;
        else if (status == STATUS_OK)
            status = check_name(&request->latencies, name, err);
    }
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    struct request request = {arguments, .json = arguments_has(arguments, "json"),
                              .terminal = terminal_of(stdout)};
    enum status status = read_budgets(&request, err);
    if (status == STATUS_OK)
        status = loading_read(arguments, arguments->operands.items, arguments->operands.count,
                              &request.profile, err);
    if (status == STATUS_OK)
        status = check_events(request.profile, err);
    if (status == STATUS_OK)
        status = latencies_measure(&request.latencies, request.profile, err);
    if (status == STATUS_OK)
        status = latencies_warn(&request.latencies, request.profile, err);
    if (status == STATUS_OK)
        status = print(&request, err);
    if (status == STATUS_OK)
        status = check_budgets(&request, exit_status, err);

    for (size_t i = 0; i < request.budgets.count; i++)
        buffer_free(&request.budgets.items[i].name);
    vector_free(&request.budgets);
    buffer_free(&request.out);
    latencies_free(&request.latencies);
    profile_free(request.profile);
    return status;
}

const struct command command_latency = {
    .name = "latency",
    .summary = "show how long things took, and why the worst was late",
    .usage = "[FILE] [--worst NAME] [--budget NAME=SECONDS]... [--json]",
    .description =
        "Lists the durations of each span, task, interrupt and function in a capture that has "
        "events. FILE defaults to " DEFAULT_PROFILE ".\n"
        "A row's first line is wall time. CPU time leaves out interrupts and other tasks. A "
        "task's time runs from becoming ready until it waits for anything but a mutex.\n"
        "NAME means everything of that name; task:NAME, span:NAME and so on pick one kind.",
    .max_operands = 1,
    .options = {options, time_options, core_options},
    .examples =
        (const struct example[]){
            {"List all durations.", "fwprof latency"},
            {"Find out why the control task missed its deadline.",
             "fwprof latency --worst control"},
            {"Fail a build if it ever takes over 2 ms.", "fwprof latency --budget control=2ms"},
            {0},
        },
    .run = run,
};
