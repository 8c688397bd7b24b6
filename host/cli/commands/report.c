#include "view/text/report.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "view/advice/findings.h"

enum {
    TERMINAL_ROWS = 30,
    TERMINAL_CALL_BLOCKS = 12,
};

static const double usual_tree_percent = 1;

static const char *sort_name(size_t index)
{
    static const char *const names[] = {"self", "total"};
    return index < ARRAY_COUNT(names) ? names[index] : NULL;
}

static const struct option options[] = {
    {"by", OPTION_CHOICE, "WHAT", "What a row is; the default is function.",
     .choices = grouping_name},
    {"inline", OPTION_FLAG, NULL, "Charge inlined functions, and not those that hold their code."},
    {"tree", OPTION_FLAG, NULL, "Show the call tree, from the outermost callers down."},
    {"bottom-up", OPTION_FLAG, NULL, "Show the tree from the hot functions up to their callers."},
    {"calls", OPTION_FLAG, NULL, "Show each function's callers and callees."},
    {"deepest", OPTION_FLAG, NULL, "By task, and with the call path of each task's deepest stack."},
    {"sort", OPTION_CHOICE, "COLUMN", "The order of the rows.", .choices = sort_name},
    {"limit", OPTION_INTEGER, "N",
     "List at most N rows, or with 0, all. The default is a screenful on a terminal, else all.",
     .letter = 'n'},
    {"min-percent", OPTION_REAL, "PERCENT",
     "Leave out lighter rows and branches. The default is 1 for a tree, else 0."},
    {"json", OPTION_FLAG, NULL, "Print one JSON object, with every row."},
    {0},
};

static bool wants_tree(const struct arguments *arguments)
{
    return arguments_has(arguments, "tree") || arguments_has(arguments, "bottom-up");
}

static enum grouping grouping_of(const struct arguments *arguments)
{
    return (enum grouping)arguments_choice(
        arguments, "by", arguments_has(arguments, "deepest") ? BY_TASK : BY_FUNCTION);
}

/* A tree by task or core is the tree of functions below each. */
static struct summary_options summary_options_of(const struct arguments *arguments)
{
    struct summary_options wanted = {.inlined = arguments_has(arguments, "inline")};
    wanted.by = grouping_of(arguments);
    if ((wanted.by == BY_TASK || wanted.by == BY_CORE) && wants_tree(arguments)) {
        wanted.task_roots = wanted.by == BY_TASK;
        wanted.core_roots = wanted.by == BY_CORE;
        wanted.by = BY_FUNCTION;
    }
    return wanted;
}

/* Says what to do where the view that was asked for has nothing to show. */
static enum status add_hints(const struct arguments *arguments, struct profile *profile,
                             struct error *err)
{
    const struct capture_metadata *meta = &profile->meta;
    if (arguments_has(arguments, "calls") && !meta->has_stacks && !profile_call_count(profile) &&
        !profile_warning(profile, "no-calls"))
        return profile_warn(profile, err, "no-calls",
                            "the capture has no calls and no stacks; build the firmware with -pg "
                            "or -finstrument-functions, or record with --stacks");
    enum grouping by = grouping_of(arguments);
    if (wants_tree(arguments) && !meta->has_stacks && by != BY_CORE)
        return profile_warn(profile, err, "no-stacks",
                            "the capture has no call stacks, so its tree is flat; record with "
                            "--stacks, or let the runtime copy stacks%s",
                            meta->has_calls ? "; --calls shows the calls that it counted" : "");
    if ((by == BY_LINE || by == BY_ADDRESS) && meta->unit == UNIT_TICKS)
        return profile_warn(profile, err, "no-lines",
                            "this capture timed whole calls, so each row is a whole function; for "
                            "lines and addresses, sample or use `run --exact`");
    if (arguments_has(arguments, "deepest") && (!meta->has_stacks || !profile->has_traits))
        return profile_warn(
            profile, err, "no-stacks", "%s",
            meta->has_stacks ? "the capture is from an earlier release, and lacks the sizes of "
                               "frames; capture again"
                             : "the capture has no call stacks to measure; record with --stacks, "
                               "let the runtime copy stacks, or use `run --exact` without --flat");
    if (by == BY_TASK && profile->tasks.count == 1 && !arguments_has(arguments, "deepest"))
        return profile_warn(profile, err, "no-tasks",
                            "the capture knows no tasks; link the runtime's RTOS adapter or call "
                            "its task hook, or use --method halt or `run --exact`");
    return STATUS_OK;
}

static void append_text(struct buffer *out, const struct arguments *arguments,
                        struct report *report, const struct tree *tree)
{
    report_heading(out, report->summary->profile, &report->terminal);
    if (!labels_build(&report->labels, report->summary))
        out->failed = true;
    else if (tree)
        report_tree(out, report, tree, arguments_has(arguments, "bottom-up"));
    else if (arguments_has(arguments, "calls"))
        report_calls(out, report);
    else
        report_rows(out, report);
    if (report->summary->options.by == BY_TASK)
        report_stacks(out, report, arguments_has(arguments, "deepest"));
    report_maskers(out, report);
    findings_hint(out, report->summary->profile, &report->terminal);
    labels_free(&report->labels);
}

static enum status print(const struct arguments *arguments, const struct summary *summary,
                         struct error *err)
{
    bool json = arguments_has(arguments, "json");
    bool calls = arguments_has(arguments, "calls");
    struct report report = {.summary = summary, .terminal = terminal_of(stdout)};
    size_t screenful = calls ? TERMINAL_CALL_BLOCKS : TERMINAL_ROWS;
    report.limit =
        (size_t)arguments_integer(arguments, "limit", report.terminal.interactive ? screenful : 0);
    report.min_percent = arguments_real(arguments, "min-percent",
                                        wants_tree(arguments) && !json ? usual_tree_percent : 0);
    report.by_total = arguments_choice(arguments, "sort", calls) == 1;

    struct buffer out = {0};
    struct tree inverted = {0};
    const struct tree *tree = wants_tree(arguments) ? &summary->tree : NULL;
    if (arguments_has(arguments, "bottom-up")) {
        out.failed = !tree_invert(&summary->tree, report_least_weight(&report), &inverted);
        tree = &inverted;
    }
    if (!out.failed && json)
        report_json(&out, summary, tree, calls);
    else if (!out.failed)
        append_text(&out, arguments, &report, tree);

    enum status status = console_result(&out, err);
    if (status == STATUS_OK && !json)
        console_profile_warnings(summary->profile);
    tree_free(&inverted);
    buffer_free(&out);
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    if (wants_tree(arguments) && arguments_has(arguments, "calls"))
        return error_usage(err, "choose either a tree or --calls");
    if (arguments_has(arguments, "deepest") &&
        (grouping_of(arguments) != BY_TASK || wants_tree(arguments)))
        return error_usage(err, "--deepest goes only with the table of --by task");

    struct profile *profile;
    struct summary summary = {0};
    enum status status = loading_read(arguments, arguments->operands.items,
                                      arguments->operands.count, &profile, err);
    if (status == STATUS_OK)
        status = add_hints(arguments, profile, err);
    if (status == STATUS_OK)
        status = summary_build(&summary, profile, summary_options_of(arguments), err);
    if (status == STATUS_OK)
        status = print(arguments, &summary, err);
    summary_free(&summary);
    profile_free(profile);
    return status;
}

const struct command command_report = {
    .name = "report",
    .summary = "show where the time went",
    .usage = "[FILE...] [--by WHAT] [--inline] [--tree | --calls] [--range START END] [--json]",
    .description =
        "Shows a capture as a table, a call tree, or callers and callees. FILE defaults to "
        "profile.fwprof. Several captures of one firmware merge, weighted by their rates.\n"
        "Self is the time in a row's own code, with its 95% margin of error in points. Total "
        "includes what it calls, and counts recursion once.",
    .max_operands = SIZE_MAX,
    .options = {options, time_options, filter_options},
    .examples =
        (const struct example[]){
            {"List the functions by their own time.", "fwprof report"},
            {"Find the hottest source lines.", "fwprof report --by line --limit 10"},
            {"See who calls the hot functions.", "fwprof report --bottom-up"},
            {"Merge two captures, for a script.", "fwprof report a.fwprof b.fwprof --json"},
            {0},
        },
    .run = run,
};
