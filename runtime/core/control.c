/* Starting, flushing and stopping. */
#include "encoder.h"

#ifndef FWPROF_DITHER_SEED
#define FWPROF_DITHER_SEED 1
#endif

/* From L'Ecuyer's tables of multipliers with a good lattice structure modulo 2^32. */
#define DITHER_MULTIPLIER 741103597u
#define LEAST_MEMORY 256u

/* A period must leave room for dither; at a high rate, it must also outlast the handler. */
#define SHORTEST_PERIOD 16u
#define SHORTEST_FAST_PERIOD 200u
#define FAST_RATE_HZ 20000u
#define LONGEST_PERIOD 0x20000000u

/* Periods are spread evenly from a half to one and a half of the mean, which is `span`. */
FWPROF_INLINE enum fwprof_status set_rate(struct fwprof_sampler *sampler,
                                          const struct fwprof_config *config)
{
    const struct fwprof_timer *timer = config->timer;
    uint32_t rate = config->rate_hz;
    uint32_t period = rate ? fwprof_divide(config->clock_hz, rate) : 0;
    if (period < (rate > FAST_RATE_HZ ? SHORTEST_FAST_PERIOD : SHORTEST_PERIOD) ||
        period < timer->min_period || period > LONGEST_PERIOD ||
        period + (period >> 1) > timer->max_period - 1u)
        return FWPROF_ERROR_RATE;
    if (!fwprof_port_is_privileged())
        return FWPROF_ERROR_UNPRIVILEGED;
    if (timer->is_taken && timer->is_taken())
        return FWPROF_ERROR_TIMER_IN_USE;
    sampler->seed = (2u * (uint32_t)(FWPROF_DITHER_SEED) + 1) * 0x9e3779b1u;
    sampler->multiplier = DITHER_MULTIPLIER;
    sampler->span = period;
    sampler->base = period - (period >> 1) - timer->slip;
    sampler->least_latency = UINT16_MAX;
    return FWPROF_OK;
}

FWPROF_INLINE enum fwprof_status open_memory(struct fwprof_sampler *sampler,
                                             const struct fwprof_config *config)
{
    size_t skip = -(uintptr_t)config->memory & (sizeof(uintptr_t) - 1);
    uint32_t *memory = (uint32_t *)((uintptr_t)config->memory + skip);
    size_t words = (config->memory_size - skip) / sizeof *memory;
    if (config->stacks)
        sampler->reserve = (uint32_t)config->stacks->open();
    if (config->tables)
        return config->tables->open(memory, words);
    if (!config->timer)
        return FWPROF_ERROR_NO_TIMER;
    if (!config->transport)
        return FWPROF_ERROR_NO_TRANSPORT;
    return config->transport->open(memory, words);
}

FWPROF_SMALL static void clear(volatile void *object, size_t size)
{
    while (size)
        ((volatile uint8_t *)object)[--size] = 0;
}

FWPROF_SMALL enum fwprof_status fwprof_start(const struct fwprof_config *config)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    if (sampler->state == FWPROF_RUNNING)
        return FWPROF_ERROR_RUNNING;
    if (!config || !config->memory || config->memory_size < LEAST_MEMORY)
        return FWPROF_ERROR_NO_MEMORY;
    const struct fwprof_timer *timer = config->timer;

    sampler->state = FWPROF_IDLE;
    clear(sampler, offsetof(struct fwprof_sampler, epoch));
    clear(&fwprof_encoder, sizeof fwprof_encoder);
    sampler->epoch++;
    sampler->config = config;
    enum fwprof_status status = timer ? set_rate(sampler, config) : FWPROF_OK;
    if (status == FWPROF_OK)
        status = open_memory(sampler, config);
    if (status != FWPROF_OK)
        return status;
    fwprof_encoder.next = sampler->start;
    sampler->timer = timer;
    FWPROF_BARRIER();
    sampler->state = FWPROF_RUNNING;
    if (timer)
        timer->start(fwprof_next_period());
    return FWPROF_OK;
}

FWPROF_SMALL enum fwprof_status fwprof_flush(void)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    if (sampler->state == FWPROF_IDLE)
        return FWPROF_OK;
    const struct fwprof_transport *transport = sampler->config->transport;
    enum fwprof_status status = fwprof_timer_is_lost() ? FWPROF_ERROR_TIMER_STOPPED : FWPROF_OK;
    sampler->reading = true;
    if (sampler->state == FWPROF_RUNNING)
        sampler->flush_wanted = true;
    if (transport && transport->flush) {
        transport->flush();
        if (sampler->flush_wanted || fwprof_encoder.step != FWPROF_NOT_FLUSHING)
            status = FWPROF_ERROR_UNSENT;
    }
    sampler->reading = false;
    return status;
}

FWPROF_SMALL enum fwprof_status fwprof_stop(void)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    if (sampler->state != FWPROF_RUNNING)
        return FWPROF_OK;
    /* A timer that was taken over is its new owner's to stop. */
    bool lost = fwprof_timer_is_lost();
    sampler->state = FWPROF_STOPPED;
    FWPROF_BARRIER();
    sampler->on_time = 0;
    if (sampler->timer && !lost && fwprof_port_is_privileged())
        sampler->timer->stop();
    if (sampler->config->tables)
        sampler->config->tables->stop();
    sampler->flush_wanted = true;
    return fwprof_flush();
}
