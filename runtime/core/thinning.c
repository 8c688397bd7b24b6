/*
 * Dropping whatever finds the ring full would favour the code that runs just after each read. So
 * once the ring is half full, samples are kept by lot, one in 2, 4, ... 64 as it fills, and the
 * host weighs each by the odds. The odds are fixed before the sample is looked at.
 */
#include "sampler.h"

/* The odds ease by one step after this many kept samples that did not need them. */
#define EASING_SAMPLES 16u

FWPROF_NO_HOOKS void fwprof_thinning_open(void)
{
    fwprof_sampler.mark >>= 1;
}

FWPROF_INLINE unsigned wanted_thinning(const struct fwprof_sampler *sampler)
{
    uint32_t used = fwprof_ring_count(sampler->tail);
    uint32_t step = (sampler->mark >> 3) + 1;
    unsigned thinning = 0;
    for (uint32_t level = sampler->mark + 2; level <= used && thinning < FWPROF_MAX_THINNING;
         level += step)
        thinning++;
    return thinning;
}

FWPROF_NO_HOOKS bool fwprof_thinning_admit(const struct fwprof_event *event)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    unsigned thinning = wanted_thinning(sampler);
    if (thinning >= sampler->thinning) {
        sampler->since_needed = 0;
    } else if (++sampler->since_needed < EASING_SAMPLES << sampler->thinning) {
        thinning = sampler->thinning;
    } else {
        /* A ring that has emptied after the longest odds was only waiting for its reader. */
        if (sampler->thinning < FWPROF_MAX_THINNING)
            thinning = sampler->thinning - 1u;
        sampler->since_needed = 0;
    }
    if (thinning != sampler->thinning) {
        sampler->thinning = (uint8_t)thinning;
        fwprof_ring_publish(fwprof_ring_put(
            sampler->head, FWPROF_RECORD_HEAD(FWPROF_RECORD_THINNING, thinning, 0)));
    }
    if ((sampler->seed >> 20 & ((1u << thinning) - 1)) == 0)
        return true;
    sampler->thinned += event->count;
    return false;
}
