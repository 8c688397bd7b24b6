#include "timeline/recent.h"

enum status recent_note(struct recent *recent, const struct profile *profile, double now,
                        struct error *err)
{
    if (now - recent->noted_at < (double)RECENT_SECONDS / RECENT_SNAPSHOTS)
        return STATUS_OK;
    if (!vector_resize(&recent->snapshots[recent->oldest], profile->samples.count))
        return error_no_memory(err);
    for (size_t i = 0; i < profile->samples.count; i++)
        recent->snapshots[recent->oldest].items[i] = profile->samples.items[i].weight;
    recent->oldest = (recent->oldest + 1) % RECENT_SNAPSHOTS;
    recent->noted_at = now;
    return STATUS_OK;
}

uint64_t recent_weigh_rows(const struct recent *recent, const struct summary *summary,
                           uint64_t *weights)
{
    const struct profile *profile = summary->profile;
    const uint64_t *before = recent->snapshots[recent->oldest].items;
    uint64_t sum = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        uint64_t gain = profile->samples.items[i].weight -
                        (i < recent->snapshots[recent->oldest].count ? before[i] : 0);
        if (gain)
            weights[summary->tree.nodes.items[summary->leaves.items[i]].row] += gain;
        sum += gain;
    }
    return sum;
}

void recent_free(struct recent *recent)
{
    for (size_t i = 0; i < RECENT_SNAPSHOTS; i++)
        vector_free(&recent->snapshots[i]);
    *recent = (struct recent){0};
}
