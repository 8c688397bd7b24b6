#include "profile/diagnosis/overhead.h"

#include "base/numbers.h"
#include "profile/cores.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double notable_overhead = 0.05;
/* What the advice aims at. */
static const double modest_overhead = 0.02;

bool overhead_is_runtime(const char *name)
{
    static const char *const prefixes[] = {"fwprof_", "__cyg_profile_func_", "__gnu_mcount_nc"};
    for (size_t i = 0; i < ARRAY_COUNT(prefixes); i++) {
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return strcmp(name + strspn(name, "_"), "mcount") == 0;
}

static bool frame_is_runtime(const struct profile *profile, const struct stack_frame *frame)
{
    size_t depth;
    const struct source_line *lines = profile_lines_at(profile, frame->address, &depth);
    return depth && overhead_is_runtime(profile->functions.items[lines[depth - 1].function].name);
}

/* The runtime calls little: a timer's functions, or a wire's. */
static bool stack_is_runtime(const struct profile *profile, uint32_t stack)
{
    enum {
        DEEPEST_CALLEE = 3
    };
    for (unsigned level = 0; level <= DEEPEST_CALLEE && stack >= STACK_FIRST; level++) {
        const struct stack_frame *frame = &profile->frames.items[stack];
        if (frame_is_runtime(profile, frame))
            return true;
        /* An even address is an interrupted one: what lies below it is no callee. */
        stack = frame->parent;
        if (profile->frames.items[stack].address % 2 == 0)
            break;
    }
    return false;
}

static bool has_runtime(const struct profile *profile)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (overhead_is_runtime(profile->functions.items[i].name))
            return true;
    }
    return false;
}

/* An emulator's count of instructions is that of all its cores. */
static double parallel_cores(const struct profile *profile)
{
    return profile->meta.unit == UNIT_INSTRUCTIONS ? 1 : fmax(profile_core_count(profile), 1);
}

static double seen_share(const struct profile *profile)
{
    if (!has_runtime(profile))
        return 0;
    double weight = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (sample->weight && stack_is_runtime(profile, sample->stack))
            weight += (double)sample->weight;
    }
    double whole = fmax((double)profile->total,
                        profile->meta.rate * profile_seconds(profile) * parallel_cores(profile));
    return whole > 0 ? weight / whole : 0;
}

double profile_overhead(const struct profile *profile)
{
    const struct capture_metadata *meta = &profile->meta;
    if (!meta->has_overhead && meta->unit != UNIT_INSTRUCTIONS)
        return -1;
    return fmin(meta->unseen_overhead + (meta->selection ? 0 : seen_share(profile)), 1);
}

double profile_overhead_bound(const struct profile *profile)
{
    const struct capture_metadata *meta = &profile->meta;
    if (meta->has_overhead || meta->unit != UNIT_SAMPLES || meta->unseen_overhead <= 0)
        return -1;
    return fmin(meta->unseen_overhead + seen_share(profile), 1);
}

enum status profile_warn_of_overhead(struct profile *profile, struct error *err)
{
    const struct capture_metadata *meta = &profile->meta;
    double overhead = profile_overhead(profile);
    /* A debugger's stops and timed hooks have their own advice, and exact counts disturb nothing.
     */
    if (overhead <= notable_overhead || meta->stopped_share > 0 || meta->unit != UNIT_SAMPLES)
        return STATUS_OK;
    double of_events = profile->trace_events ? overhead - meta->unseen_overhead : 0;
    struct error advice;
    if (meta->has_calls) {
        error_write(&advice, "instrument fewer files, or leave small functions out");
    } else if (of_events > meta->unseen_overhead) {
        error_write(&advice, "%.1f%% went to recording and sending events, so record fewer",
                    100 * of_events);
    } else if (meta->unseen_overhead > 0) {
        /* The samples were taken only in the time that the profiler left. */
        double achieved =
            (double)profile->total / profile_seconds(profile) / parallel_cores(profile);
        error_write(&advice, "a rate of %" PRIu64 " Hz would cost about %.0f%%",
                    two_leading_digits(
                        saturating_round(achieved * modest_overhead / (overhead - of_events))),
                    100 * (modest_overhead + of_events));
    } else {
        error_write(&advice, "this method needs no runtime in the firmware");
    }
    return profile_warn(profile, err, "high-overhead",
                        "the profiler itself took %.1f%% of the CPU's time, which may change how "
                        "the firmware behaves; %s",
                        100 * overhead, advice.text);
}
