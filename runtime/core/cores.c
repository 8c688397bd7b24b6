/* What one core's profiler needs to know of the others'. */
#include "recorder.h"

#ifdef FWPROF_SEVERAL_CORES

typedef char check_cores[FWPROF_CORES <= FWPROF_MAX_CORES ? 1 : -1];

FWPROF_SMALL bool fwprof_cores_allow(const struct fwprof_config *config)
{
    const struct fwprof_clock *clock = config->clock;
    if (config->tables ||
        (config->events && !(config->transport && clock && (clock->counter || clock->read))))
        return false;
    for (unsigned core = 0; core < FWPROF_CORES; core++) {
        const struct fwprof_sampler_state *other = &FWPROF_OF_CORE(fwprof_sampler, core);
        if (other == &fwprof_sampler || other->state == FWPROF_IDLE)
            continue;
        FWPROF_CORES_FENCE();
        if (other->config->memory == config->memory ||
            (other->events && config->events && other->config->clock != clock))
            return false;
    }
    return true;
}

FWPROF_SMALL void fwprof_cores_count_time(uint32_t count, uint32_t ticks)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    uint32_t whole = fwprof_divide(sampler->part_period + ticks, sampler->span);
    sampler->part_period += ticks - whole * sampler->span;
    sampler->periods += whole + count - 1;
}

FWPROF_INLINE uint32_t milliseconds_of(const struct fwprof_sampler_state *sampler)
{
    uint32_t rate = sampler->config->rate_hz;
    uint32_t periods = sampler->periods;
    uint32_t seconds = fwprof_divide(periods, rate);
    return sampler->started_after + 1000 * seconds +
           fwprof_divide(1000 * (periods - seconds * rate), rate);
}

FWPROF_SMALL void fwprof_cores_join(void)
{
    for (unsigned core = 0; core < FWPROF_CORES; core++) {
        const struct fwprof_sampler_state *other = &FWPROF_OF_CORE(fwprof_sampler, core);
        if (other->state != FWPROF_RUNNING)
            continue;
        FWPROF_CORES_FENCE();
        if (other->config->timer)
            fwprof_sampler.started_after = milliseconds_of(other);
    }
    FWPROF_CORES_FENCE();
}

/* The other core may be recording, so its time is read until it has stood still meanwhile. */
FWPROF_SMALL void fwprof_cores_share_time(struct fwprof_recorder_state *recorder)
{
    for (unsigned core = 0; core < FWPROF_CORES;) {
        const volatile struct fwprof_recorder_state *other = &FWPROF_OF_CORE(fwprof_recorder, core);
        if (other->gate == RECORDER_OFF) {
            core++;
            continue;
        }
        uint32_t last = other->last;
        FWPROF_CORES_FENCE();
        bool was_open = other->gate == RECORDER_OPEN;
        FWPROF_CORES_FENCE();
        uint64_t time = other->time + (last - other->base) * recorder->direction;
        uint32_t now = fwprof_recorder_clock(recorder);
        FWPROF_CORES_FENCE();
        if (was_open && other->gate == RECORDER_OPEN && other->last == last) {
            recorder->time = time + ((now - last) * recorder->direction & recorder->mask);
            recorder->last = recorder->base = now;
            return;
        }
    }
}

#endif
