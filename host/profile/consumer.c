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

static enum status take(void *context, const struct event *event, struct error *err)
{
    struct profile *profile = context;
    switch (event->kind) {
    case EVENT_SAMPLE:
        return profile_add_sample(profile, &event->sample, err);
    case EVENT_CALL:
        return profile_add_call(profile, &event->call, err);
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
        .meta = &profile->meta,
        .stacks = &profile->frames,
        .tasks = &profile->tasks,
        .task_details = &profile->task_details,
        .warnings = &profile->warnings,
        .strings = &profile->strings,
        .consumers = {{profile, take}},
        .consumer_count = 1,
    };
}
