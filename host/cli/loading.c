#include "cli/loading.h"

#include "base/text.h"
#include "profile/cores.h"
#include "profile/diagnosis/diagnose.h"
#include "profile/diagnosis/overhead.h"
#include "profile/file/file.h"
#include "profile/file/replay.h"
#include "profile/filter.h"
#include "profile/merge.h"

#include <inttypes.h>
#include <math.h>

enum {
    TASKS_LISTED = 20,
    LEAST_RESOLUTIONS = 5, /* In a range whose ends hardly matter. */
};

const struct option core_options[] = {
    {"core", OPTION_INTEGER, "N", "Keep only this core, as if it had been captured alone.",
     .most = UINT8_MAX},
    {0},
};

static const struct option *core_list(size_t index)
{
    return index == 0 ? core_options : NULL;
}

const struct option filter_options[] = {
    {"range", OPTION_RANGE, "START END", "Keep only the samples with START <= pc < END."},
    {"task", OPTION_TEXT, "NAME", "Keep only the samples of this RTOS task."},
    {"", .lists = core_list},
    {0},
};

const struct option time_options[] = {
    {"from", OPTION_TIME, "SECONDS", "Leave out what came before this time, such as 1.5 or 20ms."},
    {"to", OPTION_TIME, "SECONDS", "Leave out what came from this time on."},
    {0},
};

/* Exact counts are summed between round times, and so cut cleanly at those. */
static bool is_too_fine(const struct profile *profile, struct time_range range)
{
    double resolution = replay_resolution(profile);
    if (profile->meta.unit == UNIT_INSTRUCTIONS &&
        fabs(remainder(range.from, resolution)) < 1e-12 &&
        fabs(remainder(range.to, resolution)) < 1e-12)
        return false;
    return range.to - range.from < LEAST_RESOLUTIONS * resolution;
}

static enum status keep_time(const struct arguments *arguments, struct profile *profile,
                             const char *path, struct error *err)
{
    if (!arguments_has(arguments, "from") && !arguments_has(arguments, "to"))
        return STATUS_OK;
    struct time_range range = {arguments_seconds(arguments, "from", 0),
                               arguments_seconds(arguments, "to", INFINITY)};
    if (range.from >= range.to)
        return error_usage(err, "--to must be later than --from");
    struct error cause;
    if (replay_check(profile, &cause) != STATUS_OK)
        return error_set(err, "--from and --to cannot cut %s: %s", path, cause.text);
    struct timed_contents contents = replay_contents(profile);
    if (range.from >= contents.end)
        return error_set(err, "%s ends at %s, before --from", path, text_moment(contents.end).text);
    uint64_t whole = profile->total;
    enum status status = profile_keep_time(profile, range, err);
    if (status == STATUS_OK && profile->total && is_too_fine(profile, range))
        status = profile_warn(profile, err, "coarse-times",
                              "the samples know their times only to %s, so "
                              "some near the ends of the range may belong outside it",
                              text_seconds(replay_resolution(profile)).text);
    if (status == STATUS_OK && contents.weight < whole)
        status = profile_warn(profile, err, "untimed-samples",
                              "%s of the capture's %s have no time, and are left out",
                              text_count(whole - contents.weight).text,
                              profile_unit_name(profile->meta.unit));
    if (status == STATUS_OK && profile_is_empty(profile))
        return error_set(
            err, "%s has no samples from %s to %s; `fwprof timeline` shows where they are", path,
            text_moment(range.from).text, text_moment(replay_extent(profile).to).text);
    return status;
}

/* A capture that lacks the core is an error, which the caller may pass over by `*lacks_core`. */
static enum status read_one(const struct arguments *arguments, const char *path,
                            struct profile **profile, bool *lacks_core, struct error *err)
{
    enum status status = profile_load(path, profile, err);
    *lacks_core = false;
    if (status != STATUS_OK || !arguments_has(arguments, "core"))
        return status;
    uint8_t core = (uint8_t)arguments_integer(arguments, "core", 0);
    struct profile_cores cores;
    profile_find_cores(*profile, &cores);
    bool may_have_events = (*profile)->trace_events && core < replay_contents(*profile).cores;
    if (cores.weights[core] || may_have_events || (cores.count == 0 && core == 0))
        return profile_keep_core(*profile, core, err);
    *lacks_core = true;
    error_write(err, "%s has nothing of core %u", path, core);
    for (unsigned i = 0; i < cores.count; i++)
        error_append(err, "%s %u",
                     i                 ? ","
                     : cores.count > 1 ? "; it has cores"
                                       : "; it has core",
                     cores.numbers[i]);
    return STATUS_FAILED;
}

static enum status read_and_merge(const struct arguments *arguments, const char *const *paths,
                                  size_t count, struct profile **profile, struct error *err)
{
    if (count == 0 && !file_exists(DEFAULT_PROFILE))
        return error_set(err, "there is no " DEFAULT_PROFILE " here; name a capture file, or make "
                              "one with `fwprof record` or `fwprof run`");
    bool lacks_core;
    if (count <= 1)
        return read_one(arguments, count ? paths[0] : DEFAULT_PROFILE, profile, &lacks_core, err);

    struct merger *merger;
    enum status status = merger_create(&merger, err);
    for (size_t i = 0, lacking = 0; i < count && status == STATUS_OK; i++) {
        struct profile *part;
        status = read_one(arguments, paths[i], &part, &lacks_core, err);
        if (status == STATUS_OK)
            status = keep_time(arguments, part, paths[i], err);
        if (status == STATUS_OK)
            status = merger_add(merger, part, paths[i], err);
        if (lacks_core && ++lacking < count)
            status = STATUS_OK;
        profile_free(part);
    }
    if (status == STATUS_OK)
        status = merger_finish(merger, profile, err);
    if (status == STATUS_OK)
        (*profile)->is_merged = true;
    merger_free(merger);
    return status;
}

static enum status no_such_task(const struct profile *profile, const char *name, struct error *err)
{
    error_write(err, "no sample is in a task named '%s'; ", name);
    if (profile->tasks.count == 1)
        error_append(err, "the capture knows no tasks");
    for (size_t i = 1; i < profile->tasks.count && i <= TASKS_LISTED; i++)
        error_append(err, "%s%s", i == 1 ? "the tasks are " : ", ", profile->tasks.items[i]);
    return STATUS_FAILED;
}

static enum status apply_filters(const struct arguments *arguments, struct profile *profile,
                                 struct error *err)
{
    double whole = (double)profile->total;
    uint64_t work = profile->total - profile_idle_weight(profile);
    double overhead = profile_overhead(profile);
    struct error kept = {""};
    const char *task = arguments_text(arguments, "task", NULL);
    if (task) {
        error_write(&kept, "task %s", task);
        profile_keep_task(profile, task);
        if (profile->total == 0)
            return no_such_task(profile, task, err);
    }
    uint64_t start;
    uint64_t end;
    if (arguments_range(arguments, "range", &start, &end)) {
        error_append(&kept, "%s0x%" PRIx64 " <= pc < 0x%" PRIx64, task ? " and " : "", start, end);
        profile_keep_range(profile, start, end);
        if (profile->total == 0 && profile_call_count(profile) == 0)
            return error_set(err,
                             "no samples are in the range 0x%" PRIx64 " to 0x%" PRIx64
                             "; `fwprof report --by address` shows where they are",
                             start, end);
    }
    if (!kept.text[0])
        return STATUS_OK;
    profile->meta.unselected_work = work - (profile->total - profile_idle_weight(profile));
    profile->meta.unseen_overhead = overhead > 0 ? overhead : 0;
    if (whole > 0)
        error_append(&kept, ": %.1f%% of the capture", 100 * (double)profile->total / whole);
    return profile_set_text(profile, &profile->meta.selection, kept.text, err);
}

enum status loading_read(const struct arguments *arguments, const char *const *paths, size_t count,
                         struct profile **profile, struct error *err)
{
    *profile = NULL;
    enum status status = read_and_merge(arguments, paths, count, profile, err);
    /* Before the filters: a narrow range is no sign of a stuck core. */
    if (status == STATUS_OK)
        status = profile_diagnose(*profile, err);
    if (status == STATUS_OK && profile_is_empty(*profile))
        status = profile_warn(*profile, err, "no-samples", "%s holds no samples and no calls",
                              count ? paths[0] : DEFAULT_PROFILE);
    if (status == STATUS_OK && count <= 1)
        status = keep_time(arguments, *profile, count ? paths[0] : DEFAULT_PROFILE, err);
    if (status == STATUS_OK)
        status = apply_filters(arguments, *profile, err);
    if (status != STATUS_OK) {
        profile_free(*profile);
        *profile = NULL;
    }
    return status;
}
