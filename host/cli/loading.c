#include "cli/loading.h"

#include "profile/diagnosis/diagnose.h"
#include "profile/diagnosis/overhead.h"
#include "profile/file/file.h"
#include "profile/filter.h"
#include "profile/merge.h"

#include <inttypes.h>

enum {
    TASKS_LISTED = 20
};

const struct option filter_options[] = {
    {"range", OPTION_RANGE, "START END", "Keep only the samples with START <= pc < END."},
    {"task", OPTION_TEXT, "NAME", "Keep only the samples of this RTOS task."},
    {0},
};

static enum status read_and_merge(const char *const *paths, size_t count, struct profile **profile,
                                  struct error *err)
{
    if (count == 0 && !file_exists(DEFAULT_PROFILE))
        return error_set(err, "there is no " DEFAULT_PROFILE " here; name a capture file, or make "
                              "one with `fwprof record` or `fwprof run`");
    if (count <= 1)
        return profile_load(count ? paths[0] : DEFAULT_PROFILE, profile, err);

    struct merger *merger;
    enum status status = merger_create(&merger, err);
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        struct profile *part;
        status = profile_load(paths[i], &part, err);
        if (status == STATUS_OK)
            status = merger_add(merger, part, paths[i], err);
        profile_free(part);
    }
    if (status == STATUS_OK)
        status = merger_finish(merger, profile, err);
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
        if (profile_is_empty(profile))
            return no_such_task(profile, task, err);
    }
    uint64_t start;
    uint64_t end;
    if (arguments_range(arguments, "range", &start, &end)) {
        error_append(&kept, "%s0x%" PRIx64 " <= pc < 0x%" PRIx64, task ? " and " : "", start, end);
        profile_keep_range(profile, start, end);
        if (profile_is_empty(profile))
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
    enum status status = read_and_merge(paths, count, profile, err);
    /* Before the filters: a narrow range is no sign of a stuck core. */
    if (status == STATUS_OK)
        status = profile_diagnose(*profile, err);
    if (status == STATUS_OK && profile_is_empty(*profile))
        status = profile_warn(*profile, err, "no-samples", "%s holds no samples and no calls",
                              count ? paths[0] : DEFAULT_PROFILE);
    if (status == STATUS_OK)
        status = apply_filters(arguments, *profile, err);
    if (status != STATUS_OK) {
        profile_free(*profile);
        *profile = NULL;
    }
    return status;
}
