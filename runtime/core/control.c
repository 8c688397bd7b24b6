/* Starting, flushing and stopping. */
#include "encoder.h"

#ifndef FWPROF_DITHER_SEED
#define FWPROF_DITHER_SEED 1
#endif

/* Cores that started together would otherwise be sampled in step. */
#ifdef FWPROF_SEVERAL_CORES
#define FWPROF_CORE_SEED (fwprof_core_id() << 16)
#else
#define FWPROF_CORE_SEED 0
#endif

#define LEAST_MEMORY 256u

/* A period must leave room for dither; at a high rate, it must also outlast the handler. */
#define SHORTEST_PERIOD 16u
#define SHORTEST_FAST_PERIOD 200u
#define FAST_RATE_HZ 20000u
#define LONGEST_PERIOD 0x20000000u
#define TWO_MICROSECONDS_SHIFT 19

typedef uint32_t __attribute__((may_alias)) any_word;

/* Periods are spread evenly from a half to one and a half of the mean, which is `span`. */
FWPROF_INLINE enum fwprof_status set_rate(struct fwprof_sampler_state *sampler,
                                          const struct fwprof_config *config)
{
    const struct fwprof_timer *timer = config->timer;
    uint32_t rate = config->rate_hz;
    uint32_t period = rate ? fwprof_divide(config->clock_hz, rate) : 0;
    if (period < SHORTEST_PERIOD || period < timer->min_period ||
        (period < SHORTEST_FAST_PERIOD && rate > FAST_RATE_HZ) || period > LONGEST_PERIOD ||
        period + (period >> 1) > timer->max_period - 1u)
        return FWPROF_ERROR_RATE;
    sampler->multiplier = FWPROF_DITHER_MULTIPLIER;
    sampler->span = period;
    sampler->base = period - (period >> 1) - timer->slip;
    return FWPROF_OK;
}

/*
 * After a restart, the wait is drawn as if the timer had run all along: half the time it is under
 * half the mean, and otherwise the lesser of two periods. A whole period would hide the beginning
 * of every region that is profiled.
 */
FWPROF_INLINE uint32_t first_period(struct fwprof_sampler_state *sampler,
                                    const struct fwprof_config *config)
{
    if (!sampler->seed) {
        sampler->seed = (2u * (uint32_t)(FWPROF_DITHER_SEED + FWPROF_CORE_SEED) + 1) * 0x9e3779b1u;
        if (!sampler->events)
            sampler->time_base = sampler->seed;
        return fwprof_next_period();
    }
    uint32_t one = fwprof_next_period();
    uint32_t other = fwprof_next_period();
    if (other & 1)
        return one < other ? one : other;
    /* Setting a timer up takes a moment, in which it must not expire. */
    uint32_t least =
        2 + (config->clock_hz >> TWO_MICROSECONDS_SHIFT) + (config->timer->min_period >> 3);
    return least + ((one - sampler->base) >> 1);
}

/* Of the configuration and of the ring that is in use. A change in any one word changes it. */
FWPROF_SMALL static uint32_t fingerprint(const struct fwprof_config *config)
{
    uint32_t hash = (uint32_t)(uintptr_t)fwprof_sampler.end;
    for (size_t i = 0; i < sizeof *config / sizeof hash; i++)
        hash = (hash ^ ((const any_word *)config)[i]) * FWPROF_DITHER_MULTIPLIER;
    return hash;
}

/* Without tables, the block's first word is kept for the fingerprint. */
FWPROF_INLINE enum fwprof_status open_memory(const struct fwprof_config *config, uint32_t *memory)
{
    size_t words =
        ((uintptr_t)config->memory + config->memory_size - (uintptr_t)memory) / sizeof *memory;
    if (config->stacks) {
        words = config->stacks->open(memory, words);
        if (!words)
            return FWPROF_ERROR_NO_MEMORY;
    }
    enum fwprof_status (*open)(uint32_t *, size_t);
    if (config->events)
        open = config->events->open;
    else if (config->tables)
        return config->tables->open(memory, words);
    else if (!config->timer)
        return FWPROF_ERROR_NO_TIMER;
    else if (!config->transport)
        return FWPROF_ERROR_NO_TRANSPORT;
    else
        open = config->transport->open;
    enum fwprof_status status = open(memory + 1, words - 1);
    *memory = fingerprint(config);
    return status;
}

FWPROF_INLINE enum fwprof_status begin_run(struct fwprof_sampler_state *sampler,
                                           const struct fwprof_config *config, uint32_t *memory)
{
    /* From the front, so that the state is the first to change. */
    uint32_t seed = sampler->seed;
    volatile any_word *word = (volatile any_word *)(void *)sampler;
    do
        *word++ = 0;
    while (word != &sampler->runs);
    sampler->seed = sampler->time_base = seed;
    sampler->runs++;
    sampler->least_latency = UINT16_MAX;
    sampler->config = config;
    sampler->transport = config->transport;
    sampler->events = config->events;
    if (config->timer && set_rate(sampler, config) != FWPROF_OK)
        return FWPROF_ERROR_RATE;
    return open_memory(config, memory);
}

FWPROF_SMALL enum fwprof_status fwprof_start(const struct fwprof_config *config)
{
#ifdef FWPROF_SEVERAL_CORES
    if (fwprof_core_id() >= FWPROF_CORES)
        return FWPROF_ERROR_CORES;
#endif
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    unsigned state = sampler->state;
    if (state == FWPROF_RUNNING)
        return FWPROF_ERROR_RUNNING;
    if (!config || !config->memory || config->memory_size < LEAST_MEMORY)
        return FWPROF_ERROR_NO_MEMORY;
#ifdef FWPROF_SEVERAL_CORES
    if (!fwprof_cores_allow(config))
        return FWPROF_ERROR_CORES;
#endif
    const struct fwprof_timer *timer = config->timer;
    /* Before the last run is forgotten: an unprivileged stop leaves its timer to fire once more. */
    if (timer && !fwprof_port_is_privileged())
        return FWPROF_ERROR_UNPRIVILEGED;
    if (timer && timer->is_taken && timer->is_taken())
        return FWPROF_ERROR_TIMER_IN_USE;
    uint32_t *memory =
        (uint32_t *)(((uintptr_t)config->memory + sizeof(uintptr_t) - 1) & -sizeof(uintptr_t));

    /* Resuming leaves the stream alone, so a reader may be in the middle of it. */
    if (state == FWPROF_STOPPED && !sampler->timer_lost && !config->tables &&
        *memory == fingerprint(config)) {
        sampler->config = config;
        sampler->nothing_new = true;
    } else {
        enum fwprof_status status = begin_run(sampler, config, memory);
        if (status != FWPROF_OK)
            return status;
#ifdef FWPROF_SEVERAL_CORES
        fwprof_cores_join();
#endif
    }
    FWPROF_BARRIER();
    timer = config->timer;
    sampler->timer = timer;
    sampler->busy = true;
    FWPROF_BARRIER();
    sampler->state = FWPROF_RUNNING;
    if (sampler->events)
        sampler->events->start();
    if (timer)
        timer->start(first_period(sampler, config));
    sampler->busy = false;
    return FWPROF_OK;
}

FWPROF_SMALL enum fwprof_status fwprof_flush(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    if (sampler->state == FWPROF_IDLE)
        return FWPROF_OK;
    const struct fwprof_transport *transport = sampler->transport;
    enum fwprof_status status = fwprof_timer_is_lost() ? FWPROF_ERROR_TIMER_STOPPED : FWPROF_OK;
    sampler->busy = true;
    if (sampler->state == FWPROF_RUNNING)
        sampler->flush_wanted = true;
    if (sampler->events && !sampler->events->flush())
        return FWPROF_ERROR_UNSENT;
    if (transport && transport->flush) {
        transport->flush();
        if (sampler->flush_wanted || sampler->flush_step != FWPROF_NOT_FLUSHING)
            status = FWPROF_ERROR_UNSENT;
    }
    sampler->busy = false;
    return status;
}

FWPROF_SMALL enum fwprof_status fwprof_stop(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    if (sampler->state != FWPROF_RUNNING)
        return FWPROF_OK;
    /* A timer that was taken over is its new owner's to stop. */
    fwprof_timer_is_lost();
    sampler->state = FWPROF_STOPPED;
    FWPROF_BARRIER();
    sampler->on_time = 0;
    sampler->task_switched = NULL;
    if (sampler->timer && !sampler->timer_lost && fwprof_port_is_privileged()) {
        sampler->timer->stop();
        sampler->timer = NULL; /* Whoever starts it next owns it. */
    }
    const struct fwprof_tables *tables = sampler->config->tables;
    if (tables)
        tables->stop();
    if (sampler->timer_lost || !sampler->nothing_new)
        sampler->flush_wanted = true;
    return fwprof_flush();
}
