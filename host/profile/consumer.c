/* The profile as a consumer of events. */
#include "base/numbers.h"
#include "profile/profile.h"

static void add_loss(struct capture_metadata *meta, const struct loss *loss)
{
    uint64_t *const sums[LOSS_KIND_COUNT] = {
        [LOSS_SAMPLES] = &meta->dropped_samples,
        [LOSS_CALLS] = &meta->dropped_calls,
        [LOSS_GAPS] = &meta->gaps,
        [LOSS_INVALID_READS] = &meta->invalid_reads,
    };
    *sums[loss->kind] = saturating_add(*sums[loss->kind], loss->count);
}

static enum status add_trace(struct profile *profile, const struct trace_event *trace,
                             struct error *err)
{
    profile->trace_events += !trace_is_gap(trace->kind);
    if (trace->kind != TRACE_INTERRUPT_ENTER)
        return STATUS_OK;
    size_t interrupt = (uint16_t)trace->id;
    if (interrupt >= profile->traced_interrupts.count &&
        !vector_resize(&profile->traced_interrupts, interrupt + 1))
        return error_no_memory(err);
    profile->traced_interrupts.items[interrupt] = true;
    return STATUS_OK;
}

static enum status take(void *context, const struct event *event, struct error *err)
{
    struct profile *profile = context;
    switch (event->kind) {
    case EVENT_SAMPLE:
        return profile_add_sample(profile, &event->sample, err);
    case EVENT_CALL:
        return profile_add_call(profile, &event->call, err);
    case EVENT_TRACE:
        return add_trace(profile, &event->trace, err);
    case EVENT_LOSS:
        add_loss(&profile->meta, &event->loss);
        break;
    }
    return STATUS_OK;
}

struct sink profile_sink(struct profile *profile, struct image *image)
{
    return (struct sink){
        .image = image,
        .cores = &profile->core_sinks,
        .meta = &profile->meta,
        .stacks = &profile->frames,
        .tasks = &profile->tasks,
        .task_details = &profile->task_details,
        .labels = &profile->labels,
        .warnings = &profile->warnings,
        .strings = &profile->strings,
        .consumers = {{profile, take}},
        .consumer_count = 1,
    };
}
