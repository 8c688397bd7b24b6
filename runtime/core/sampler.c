/* What happens in the timer's interrupt. */
#include "sampler.h"

/* Above this rate, a slow sample can outlast the next period, which must then start afresh. */
#define HURRIED_RATE_HZ 16000u
#define LONGEST_BATCH 128u
#define LEARNING_BATCH 16u
#define RELEARNING_SHIFT 27
#define LATENCY_SLACK 8u

struct fwprof_sampler fwprof_sampler;
struct fwprof_task *volatile fwprof_current_task;

FWPROF_INLINE uint32_t draw_period(struct fwprof_sampler *sampler)
{
    uint32_t seed = sampler->seed * sampler->multiplier;
    sampler->seed = seed;
#ifdef FWPROF_PORT_NARROW_MULTIPLY
    return sampler->base + (seed >> 16) * (sampler->span >> 16) +
           ((seed >> 16) * (sampler->span & 0xffffu) >> 16);
#else
    /* The multiplier is added only because assembly gets it for free that way. */
    return sampler->base + (uint32_t)(((uint64_t)seed * sampler->span + sampler->multiplier) >> 32);
#endif
}

FWPROF_SMALL uint32_t fwprof_next_period(void)
{
    return draw_period(&fwprof_sampler);
}

FWPROF_SMALL bool fwprof_timer_is_lost(void)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    const struct fwprof_timer *timer = sampler->timer;
    /* The state is read twice, because fwprof_stop may preempt a reader that asks. */
    if (sampler->state == FWPROF_RUNNING && timer && timer->is_running &&
        fwprof_port_is_privileged() && !timer->is_running() && sampler->state == FWPROF_RUNNING)
        sampler->timer_lost = true;
    return sampler->timer_lost;
}

/* Lets a fast path take the samples up to the next one that needs more than a store. */
FWPROF_INLINE void grant(struct fwprof_sampler *sampler, const struct fwprof_config *config)
{
    uint32_t *head = sampler->head;
    int32_t words = (int32_t)(sampler->mark - fwprof_ring_count(sampler->tail));
    if (words > sampler->end - head - 2)
        words = (int32_t)(sampler->end - head - 2);
    if (words > sampler->credit)
        words = sampler->credit;
    if (words <= 0 || sampler->thinning || config->stacks || config->rtos)
        return;
    sampler->credit = (uint8_t)(sampler->credit - words);
    sampler->task_limit = head + words;
    sampler->limit = head + words;
    /* In this order, because fwprof_task_switch may preempt a timer of low priority. */
    if (fwprof_current_task)
        sampler->limit = NULL;
}

FWPROF_INLINE void revoke(struct fwprof_sampler *sampler)
{
    uint32_t *head = sampler->head;
    if ((uintptr_t)sampler->task_limit > (uintptr_t)head)
        sampler->credit = (uint8_t)(sampler->credit + (sampler->task_limit - head));
    sampler->task_limit = NULL;
    sampler->limit = NULL;
}

/* Now and then, shows the host the code at a sampled PC. The first few also learn the latency. */
FWPROF_INLINE void check_up(struct fwprof_sampler *sampler, const struct fwprof_config *config,
                            uintptr_t pc)
{
    if (sampler->credit) {
        sampler->credit--;
        return;
    }
    if (sampler->batch < LONGEST_BATCH && sampler->batch < config->rate_hz >> 3)
        sampler->batch += 2;
    sampler->credit = sampler->batch;
    if (sampler->batch < LEARNING_BATCH)
        sampler->on_time = 0;
    if (config->code_is_unreadable || pc == 0)
        return;
    uint32_t high = fwprof_high_word(pc);
    uint32_t *at =
        fwprof_ring_put(sampler->head, FWPROF_RECORD_HEAD(FWPROF_RECORD_CODE, 0, high ? 3 : 2));
    at = fwprof_ring_put(at, fwprof_code_word(pc));
    at = fwprof_ring_put(at, (uint32_t)pc);
    fwprof_ring_publish(high ? fwprof_ring_put(at, high) : at);
}

FWPROF_INLINE void put_sample(struct fwprof_sampler *sampler, const struct fwprof_event *event)
{
    uint32_t *at = sampler->head;
    if (event->count != 1 || fwprof_high_word(event->pc)) {
        at = fwprof_ring_put_sample(
            FWPROF_RECORD_HEAD(FWPROF_RECORD_SAMPLE, 0, FWPROF_SAMPLE_WORDS), event);
    } else {
        if (event->context != FWPROF_RECORD_CONTEXT)
            at = fwprof_ring_put(at, event->context);
        at = fwprof_ring_put(at, (uint32_t)event->pc);
    }
    fwprof_ring_publish(at);
}

/* True if it took long. */
FWPROF_INLINE bool record(struct fwprof_sampler *sampler, const struct fwprof_config *config,
                          struct fwprof_event *event)
{
    const struct fwprof_transport *transport = config->transport;
    revoke(sampler);
    bool took_long = transport->drain && !sampler->busy && transport->drain();
    if (fwprof_ring_free() < sampler->reserve) {
        sampler->overflowed += event->count;
        return took_long;
    }
    if (transport->admit && !transport->admit(event))
        return took_long;

    if (config->rtos)
        config->rtos->find_task();
    struct fwprof_task *task = fwprof_current_task;
    if (task)
        event->context |= sampler->name_task(task);
    check_up(sampler, config, event->pc);
    if (config->stacks) {
        config->stacks->record(event);
        return true;
    }
    put_sample(sampler, event);
    grant(sampler, config);
    return took_long;
}

/* A sample is late at twice the least latency seen, unless the user knows better. */
FWPROF_INLINE bool is_late(struct fwprof_sampler *sampler, const struct fwprof_config *config,
                           uint32_t elapsed)
{
    if (elapsed < sampler->least_latency)
        sampler->least_latency = (uint16_t)elapsed;
    uint32_t usual = 2u * sampler->least_latency + LATENCY_SLACK;
    uint32_t safe = sampler->base >> 1;
    if (usual > safe)
        usual = safe;
    uint32_t late = config->late_ticks ? config->late_ticks : usual;
    sampler->on_time = (late < usual ? late : usual) << 8;
    return elapsed >= late;
}

/*
 * Counts the further samples that a timer which had kept running would have asked for, and gives
 * the ticks to the one after them. Without this, long masked stretches would be undercounted.
 */
FWPROF_INLINE uint32_t catch_up(struct fwprof_sampler *sampler, struct fwprof_event *event,
                                uint32_t elapsed)
{
    uint32_t periods = fwprof_divide(elapsed, sampler->span) & ~3u;
    event->count += periods;
    elapsed -= periods * sampler->span;
    uint32_t period;
    while ((period = fwprof_next_period()) <= elapsed) {
        elapsed -= period;
        event->count++;
    }
    period -= elapsed;
    return period < sampler->base >> 3 ? sampler->base >> 3 : period;
}

FWPROF_SMALL void fwprof_sample_slowly(uintptr_t pc, unsigned interrupt, const void *frame,
                                       uint32_t elapsed)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    const struct fwprof_config *config = sampler->config;
    const struct fwprof_timer *timer = sampler->timer;
    if (!timer || (elapsed != FWPROF_REARMED && fwprof_timer_is_lost()))
        return;
    if (sampler->state != FWPROF_RUNNING) {
        /* Unprivileged code has asked for this, and could not do it. */
        timer->stop();
        return;
    }

    sampler->nothing_new = false;
    struct fwprof_event event;
    event.pc = pc;
    event.context = (interrupt & FWPROF_CONTEXT_INTERRUPT_MASK) << FWPROF_CONTEXT_INTERRUPT_SHIFT |
                    FWPROF_RECORD_CONTEXT;
    event.count = 1;
    event.frame = frame;
    bool restart = config->rate_hz > HURRIED_RATE_HZ;
    uint32_t wait = 0;
    if (elapsed != FWPROF_REARMED) {
        /* A semihosted flush halts the core while the timer runs on. That time is nobody's. */
        if (is_late(sampler, config, elapsed) && !sampler->busy) {
            event.context |= FWPROF_CONTEXT_LATE;
            wait = catch_up(sampler, &event, elapsed);
        }
        restart = true;
    }
    /* Now and then the latency is measured again, in case it has only been seen at its worst. */
    if (sampler->seed >> RELEARNING_SHIFT == 0)
        sampler->on_time = 0;
    if (config->tables && config->tables->sample) {
        /* Its cost depends on the address, and would stretch the time of some code. */
        config->tables->sample(&event);
        restart = true;
    } else if (record(sampler, config, &event)) {
        restart = true;
    }
    if (restart)
        timer->start(wait ? wait : fwprof_next_period());
}

FWPROF_NO_HOOKS void fwprof_sample(uintptr_t pc, unsigned interrupt, const void *frame)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    const struct fwprof_timer *timer = sampler->timer;
    if (!timer)
        return;
    uint32_t elapsed = timer->acknowledge();
    if (elapsed < sampler->on_time >> 8) {
        timer->set_period(draw_period(sampler));
        uint32_t *head = sampler->head;
        if ((uintptr_t)head < (uintptr_t)sampler->limit && !(interrupt | fwprof_high_word(pc))) {
            *head = (uint32_t)pc;
            fwprof_ring_publish(head + 1);
            return;
        }
        uint32_t tag = sampler->task_tag;
        if ((uintptr_t)head < (uintptr_t)sampler->task_limit && tag &&
            !(interrupt | fwprof_high_word(pc))) {
            head[0] = tag;
            head[1] = (uint32_t)pc;
            fwprof_ring_publish(head + 2);
            return;
        }
        elapsed = FWPROF_REARMED;
    } else if (elapsed > INT32_MAX) {
        elapsed = 0; /* A counter that is read a tick short of its compare value. */
    }
    fwprof_sample_slowly(pc, interrupt, frame, elapsed);
}
