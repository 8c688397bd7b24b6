/* What happens in the timer's interrupt. */
#include "offsets.h"

#define LONGEST_BATCH 252u
#define BATCH_GROWTH 4u
/* The latency is measured again after a slow sample with a chance of this many in `batch`. */
#define RELEARNING_WORDS 8u
#define LATENCY_SLACK 8u
/* The part of a slow sample that the timer does not see, in ordinary samples' work. */
#define UNSEEN_WORK 3u

/* What the steps of a slow sample share. */
struct fwprof_slow_sample {
    struct fwprof_event event;
    const struct fwprof_rtos *rtos;
    uint32_t elapsed;
    uint32_t work; /* The ticks that an ordinary sample's took. */
};

struct fwprof_sampler_state FWPROF_EACH(fwprof_sampler);
struct fwprof_task *volatile FWPROF_EACH(fwprof_current_task);

FWPROF_INLINE uint32_t draw_period(struct fwprof_sampler_state *sampler)
{
    uint32_t seed = sampler->seed * sampler->multiplier;
    sampler->seed = seed;
#ifdef FWPROF_PORT_NARROW_MULTIPLY
    return sampler->base + (seed >> 16) * (sampler->span >> 16) +
           ((seed >> 16) * (sampler->span & 0xffffu) >> 16);
#else
    /* The seed is added only because assembly gets it for free that way. */
    return (uint32_t)(((uint64_t)seed * sampler->span + ((uint64_t)sampler->base << 32 | seed)) >>
                      32);
#endif
}

FWPROF_SMALL uint32_t fwprof_next_period(void)
{
    return draw_period(&fwprof_sampler);
}

FWPROF_SMALL bool fwprof_timer_is_lost(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    const struct fwprof_timer *timer = sampler->timer;
    /* The state is read last, because fwprof_stop may preempt a reader that asks. */
    if (timer && timer->is_running && fwprof_port_is_privileged() && !timer->is_running() &&
        sampler->state == FWPROF_RUNNING)
        sampler->timer_lost = true;
    return sampler->timer_lost;
}

FWPROF_SMALL static void put_pair(uint32_t first, uint32_t second, uint32_t head)
{
    uint32_t *at = fwprof_ring_put(fwprof_sampler.head, head);
    fwprof_ring_publish(fwprof_ring_put(fwprof_ring_put(at, first), second));
}

/* Lets a fast path take the samples up to the next one that needs more than a store. */
FWPROF_INLINE void grant(struct fwprof_sampler_state *sampler, const struct fwprof_rtos *rtos)
{
    int32_t words = (int32_t)(sampler->mark - fwprof_ring_count(sampler->tail));
    if (words <= 0 || sampler->downsampling)
        return;
    uint32_t *limit = sampler->head + (words < sampler->batch ? words : sampler->batch);
    if (limit > sampler->end - 2)
        limit = sampler->end - 2;
    if (rtos) {
        sampler->sample_task = rtos->sample;
        sampler->task_limit = limit;
    } else {
        sampler->limit = limit;
        /* In this order, because the first fwprof_task_switch may preempt a timer of low priority.
         */
        if (sampler->scheduler)
            sampler->limit = NULL;
    }
}

/* A fast handler that leaves slow samples to the general one has a fraction of that one's latency.
 */
FWPROF_INLINE uint32_t usual_latency(const struct fwprof_sampler_state *sampler)
{
#ifndef FWPROF_PORT_PASSES_LATENESS
    if (!sampler->stored_in_c)
        return sampler->least_latency / 4u;
#endif
    return sampler->least_latency;
}

/* Now and then, tells the host the profiler's cost, and shows it the code at a sampled PC. */
FWPROF_INLINE void check_up(struct fwprof_sampler_state *sampler,
                            const struct fwprof_slow_sample *sample)
{
    uint32_t words = fwprof_ring_count(sampler->counted) + sampler->unchecked;
    sampler->counted = sampler->head;
    sampler->unchecked = (uint16_t)words;
    if (words < sampler->batch)
        return;
    put_pair(sampler->paused, usual_latency(sampler) << 16 | sample->work,
             FWPROF_RECORD_HEAD(FWPROF_RECORD_COST, 0, 2));
    sampler->unchecked = 0;
    sampler->paused = 0;
    const struct fwprof_config *config = sampler->config;
    if (sampler->batch < LONGEST_BATCH && sampler->batch <= config->rate_hz >> 3)
        sampler->batch += BATCH_GROWTH;
    uintptr_t pc = sample->event.pc;
    if (!config->code_is_unreadable && pc != 0) {
        if (fwprof_high_word(pc)) {
            uint32_t *at =
                fwprof_ring_put(sampler->head, FWPROF_RECORD_HEAD(FWPROF_RECORD_CODE, 0, 3));
            at = fwprof_ring_put(fwprof_ring_put(at, fwprof_code_word(pc)), (uint32_t)pc);
            fwprof_ring_publish(fwprof_ring_put(at, fwprof_high_word(pc)));
        } else {
            put_pair(fwprof_code_word(pc), (uint32_t)pc,
                     FWPROF_RECORD_HEAD(FWPROF_RECORD_CODE, 0, 2));
        }
    }
}

FWPROF_SMALL void fwprof_record_pc(const struct fwprof_event *event)
{
    uint32_t *at = fwprof_sampler.head;
    if (fwprof_high_word(event->pc)) {
        at = fwprof_ring_put(at, FWPROF_RECORD_HEAD(FWPROF_RECORD_SAMPLE, 0, FWPROF_SAMPLE_WORDS));
        at = fwprof_ring_put(fwprof_ring_put(at, event->context), event->count);
        at = fwprof_ring_put(fwprof_ring_put(at, (uint32_t)event->pc), fwprof_high_word(event->pc));
    } else {
        uint32_t context = event->context & ~FWPROF_CONTEXT_LATE;
        if (context != FWPROF_RECORD_CONTEXT)
            at = fwprof_ring_put(at, context);
        at = fwprof_ring_put(at, (uint32_t)event->pc);
    }
    fwprof_ring_publish(at);
}

FWPROF_STEP void record(struct fwprof_slow_sample *sample)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_event *event = &sample->event;
    const struct fwprof_config *config = sampler->config;
    if (config->tables && config->tables->sample) {
        config->tables->sample(event);
        return;
    }
    const struct fwprof_transport *transport = sampler->transport;
    sampler->limit = NULL;
    sampler->task_limit = NULL;
    if (transport->drain && !sampler->busy)
        transport->drain();
    if (transport->admit && !transport->admit(event))
        return;
    if (fwprof_ring_free() < sampler->reserve) {
        sampler->overflowed += event->count;
        return;
    }
    const struct fwprof_rtos *rtos = sample->rtos;
    if (rtos)
        event->context |= rtos->find_task(event);
    check_up(sampler, sample);
    if (sampler->events)
        sampler->events->stamp_sample();
    if (event->context & FWPROF_CONTEXT_LATE)
        put_pair(sample->elapsed, event->count, FWPROF_RECORD_HEAD(FWPROF_RECORD_LATE, 0, 2));
    const struct fwprof_stacks *stacks = sampler->config->stacks;
    if (stacks) {
        stacks->record(event);
        return;
    }
    if (rtos)
        rtos->record(event);
    else
        fwprof_record_pc(event);
    grant(sampler, rtos);
}

/* A sample is late at twice the least latency seen, unless the user knows better. */
FWPROF_INLINE bool is_late(struct fwprof_sampler_state *sampler, uint32_t elapsed)
{
    if (elapsed < sampler->least_latency)
        sampler->least_latency = (uint16_t)elapsed;
    uint32_t usual = 2u * sampler->least_latency + LATENCY_SLACK;
    uint32_t safe = sampler->base >> 1;
    if (usual > safe)
        usual = safe;
    uint32_t late = sampler->config->late_ticks;
    if (!late)
        late = usual;
    sampler->on_time = (late < usual ? late : usual) << 8;
    return elapsed >= late;
}

/*
 * If the sample is late, counts the further samples that a timer which had kept running would have
 * asked for, and gives the ticks to the one after them. Without this, long masked stretches would
 * be undercounted.
 */
FWPROF_INLINE uint32_t catch_up(struct fwprof_sampler_state *sampler,
                                struct fwprof_slow_sample *sample, uint32_t period)
{
    struct fwprof_event *event = &sample->event;
    uint32_t elapsed = sample->elapsed;
    /* A semihosted flush halts the core while the timer runs on. That time is nobody's. */
    if (elapsed == FWPROF_REARMED || !is_late(sampler, elapsed) || sampler->busy)
        return period;
    event->context |= FWPROF_CONTEXT_LATE;
    /* The first of the periods is random, which makes the phase of the others so. */
    if (period <= elapsed) {
        uint32_t more = fwprof_divide(elapsed - period, sampler->span) + 1;
        event->count += more;
        period += more * sampler->span;
    }
    period -= elapsed;
    return period < sampler->base >> 3 ? sampler->base >> 3 : period;
}

/* Never by `acknowledge`, which may count on being called once for each interrupt. */
FWPROF_STEP uint32_t read_timer(const struct fwprof_timer *timer)
{
    return timer->elapsed ? timer->elapsed() : 0;
}

FWPROF_INLINE void take_sample(struct fwprof_sampler_state *sampler,
                               struct fwprof_slow_sample *sample)
{
    const struct fwprof_timer *timer = sampler->timer;
    if (!timer)
        return;
    /* The period that a fast path drew is drawn again, so that the host can follow the dither. */
    if (sample->elapsed == FWPROF_REARMED)
        sampler->seed *= DITHER_INVERSE;
    else if (fwprof_timer_is_lost())
        return;
    if (sampler->state != FWPROF_RUNNING) {
        /* Unprivileged code has asked for this, and could not do it. */
        timer->stop();
        return;
    }
    sampler->nothing_new = false;
    sample->rtos = sampler->config->rtos;
    if (!sample->rtos)
        sample->rtos = sampler->scheduler;

    /* A fast path has no time to measure itself, so the same work is timed here. */
    uint32_t began = read_timer(timer);
    uint32_t wait = fwprof_next_period();
    if (sample->rtos)
        sample->rtos->sample(0, FWPROF_DRY_RUN);
    sample->work = (uint16_t)(read_timer(timer) - began);

    wait = catch_up(sampler, sample, wait);
    /* Now and then the latency is measured again, in case it has only been seen at its worst. */
    if ((sampler->seed >> 24) * sampler->batch < RELEARNING_WORDS << 8)
        sampler->on_time = 0;
    if (sampler->events)
        sampler->events->take_sample(sample, record);
    else
        record(sample);

    /* This took long, and longer for some code than for other, so the period begins only now. */
    uint32_t taken = read_timer(timer) - began;
    if (taken > INT32_MAX)
        taken &= timer->max_period;
    sampler->paused += taken + UNSEEN_WORK * sample->work;
#ifdef FWPROF_SEVERAL_CORES
    fwprof_cores_count_time(sample->event.count, taken + UNSEEN_WORK * sample->work);
#endif
    timer->start(wait);
}

FWPROF_SMALL void fwprof_sample_slowly(uintptr_t pc, unsigned interrupt, const void *frame,
                                       uint32_t elapsed)
{
    struct fwprof_slow_sample sample;
    sample.event.pc = pc;
    sample.event.context = (interrupt & FWPROF_CONTEXT_INTERRUPT_MASK)
                               << FWPROF_CONTEXT_INTERRUPT_SHIFT |
                           FWPROF_RECORD_CONTEXT;
    sample.event.count = 1;
    sample.event.frame = frame;
    sample.elapsed = elapsed;
    take_sample(&fwprof_sampler, &sample);
}

FWPROF_NO_HOOKS void fwprof_sample(uintptr_t pc, unsigned interrupt, const void *frame)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    const struct fwprof_timer *timer = sampler->timer;
    if (!timer)
        return;
    uint32_t elapsed = timer->acknowledge();
#ifdef FWPROF_SEVERAL_CORES
    sampler->periods++;
#endif
    if (elapsed < sampler->on_time >> 8) {
        timer->set_period(draw_period(sampler));
        uint32_t *head = sampler->head;
        if ((uintptr_t)head < (uintptr_t)sampler->limit && !(interrupt | fwprof_high_word(pc))) {
            sampler->stored_in_c = true;
            *head = (uint32_t)pc;
            fwprof_ring_publish(head + 1);
            return;
        }
        if ((uintptr_t)head < (uintptr_t)sampler->task_limit) {
            sampler->stored_in_c = true;
            sampler->sample_task(pc, interrupt & FWPROF_CONTEXT_INTERRUPT_MASK);
            return;
        }
        elapsed = FWPROF_REARMED;
    } else if (elapsed > INT32_MAX) {
        elapsed = 0; /* A counter that is read a tick short of its compare value. */
    }
    fwprof_sample_slowly(pc, interrupt, frame, elapsed);
}
