#include "view/text/timeline.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "view/text/report.h"

enum {
    USUAL_LANES = 12,
    JSON_SLICES = 100,
};

static const enum grouping groupings[] = {BY_TASK, BY_FUNCTION, BY_CORE};

static const char *by_name(size_t index)
{
    return index < ARRAY_COUNT(groupings) ? grouping_name(groupings[index]) : NULL;
}

static const struct option options[] = {
    {"by", OPTION_CHOICE, "WHAT", "What a lane is; the default is task, if the capture has tasks.",
     .choices = by_name},
    {"step", OPTION_TIME, "SECONDS",
     "The time in one column. By default the whole fits on a line."},
    {"limit", OPTION_INTEGER, "N",
     "Draw N lanes, and the rest as one; or with 0, all. The default is 12.", .letter = 'n'},
    {"json", OPTION_FLAG, NULL, "Print one JSON object, with every share."},
    {0},
};

static enum status warn(struct profile *profile, const struct load *load, struct error *err)
{
    if (load->rows.count == 0)
        return profile_warn(
            profile, err, "no-load", "the capture has no %s here, and so no load to draw%s",
            load->summary.options.by != BY_FUNCTION ? "samples, task switches or interrupts"
                                                    : "samples",
            profile->trace_events ? "; `fwprof latency` shows its events" : "");
    if (!load->from_events && load->step < replay_resolution(profile))
        return profile_warn(profile, err, "coarse-times",
                            "the samples know their times only to %s, which is more than a step",
                            text_seconds(replay_resolution(profile)).text);
    return STATUS_OK;
}

static enum status show(const struct arguments *arguments, struct profile *profile,
                        struct error *err)
{
    bool json = arguments_has(arguments, "json");
    struct terminal terminal = terminal_of(stdout);
    bool has_tasks = profile->tasks.count > 1 || profile->total == 0;
    double step = arguments_seconds(
        arguments, "step",
        load_round_step(profile, json ? JSON_SLICES : timeline_columns(&terminal)));
    struct load load;
    struct buffer out = {0};
    enum status status = load_measure(
        &load, profile, groupings[arguments_choice(arguments, "by", !has_tasks)], step, err);
    if (status == STATUS_OK)
        status = warn(profile, &load, err);
    if (status == STATUS_OK && json) {
        timeline_json(&out, &load);
    } else if (status == STATUS_OK) {
        report_heading(&out, profile, &terminal);
        timeline_text(&out, &load, &terminal,
                      (size_t)arguments_integer(arguments, "limit", USUAL_LANES));
    }
    if (status == STATUS_OK)
        status = console_result(&out, err);
    if (status == STATUS_OK && !json)
        console_profile_warnings(profile);
    buffer_free(&out);
    load_free(&load);
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    if (arguments_seconds(arguments, "step", 1) == 0)
        return error_usage(err, "--step takes a time above 0");
    struct profile *profile;
    enum status status = loading_read(arguments, arguments->operands.items,
                                      arguments->operands.count, &profile, err);
    if (status == STATUS_OK)
        status = replay_check(profile, err);
    if (status == STATUS_OK)
        status = show(arguments, profile, err);
    profile_free(profile);
    return status;
}

const struct command command_timeline = {
    .name = "timeline",
    .summary = "show when the time went where",
    .usage = "[FILE] [--by task|function|core] [--step SECONDS] [--from SECONDS] [--to SECONDS]"
             " [--json]",
    .description =
        "Draws the load of each task or function over time, and the firmware's marks. FILE "
        "defaults to " DEFAULT_PROFILE
        ". Times count from the start of the capture, and take a unit too, as in 10ms.\n"
        "To see the code of a busy stretch, give its --from and --to to `fwprof report`.",
    .max_operands = 1,
    .options = {options, time_options, core_options},
    .examples =
        (const struct example[]){
            {"See the whole capture.", "fwprof timeline"},
            {"Look closer at one stretch.", "fwprof timeline --by function --from 1.2 --to 1.8"},
            {0},
        },
    .run = run,
};
