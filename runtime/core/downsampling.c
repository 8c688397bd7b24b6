/*
 * Dropping whatever finds the ring full would favour the code that runs just after each read. So a
 * wire that is too slow gets one sample, drawn at random, from each group of so many in a row, and
 * the host weighs it by the size of the group. That size is fixed before the group begins, so the
 * shares stay unbiased however it is chosen.
 *
 * The samples tell most when their weights are equal. So a controller looks for the one size at
 * which the ring's fullest moments are still safe, and holds it through the quiet between them. Its
 * integral rises with the words that are written, and falls with time.
 */
#include "sampler.h"

/* A level of the ring has this many parts, and so has a downsampling step. */
#define FULL 256
#define STEADY_LEVEL 160
#define STEPS_PER_RING 2
/* Past this level come further steps, by a cube law. */
#define ALARMING_LEVEL 96
#define ALARM_SHIFT 10
/* With samples this large, or with stacks, a ring that is nearly full is usual: less alarming. */
#define LARGE_RISE 16
#define LARGE_ALARM_SHIFT 12
/* The integral heeds a correction up to this, and gains half of it for each ring written. */
#define LARGEST_PUSH (10 * FULL)
#define PUSH_SHIFT 9
/* While steady, the integral falls faster by its first speed this many times a second. */
#define HASTE 4u

/* Levels, times and the integral are in parts of a part, so that one word or sample counts. */
#define FINE (FULL * FULL)
#define ABSENCE (FINE / 2)

static struct {
    const uint32_t *head; /* As they were when the last group began. */
    const uint32_t *tail;
    uint32_t per_word; /* Of the ring, and of a second, in parts of a FINE part. */
    uint32_t per_sample;
    uint32_t unread; /* The time since the reader last took any. */
    uint32_t steady; /* The time since the peak was last above the steady level. */
    int32_t integral;
    int32_t peak;     /* The level, held up between the visits of a reader that comes seldom. */
    uint32_t forfeit; /* Samples that were counted as lost before they came. */
    uint16_t left;    /* Of the group. */
    uint16_t chosen;
    uint8_t step;
    bool has_overflowed; /* Since the reader last took any. */
} FWPROF_EACH(control);
#define control FWPROF_OWN(control)

FWPROF_SMALL void fwprof_downsampling_open(void)
{
    for (size_t i = 0; i < sizeof control; i++)
        ((volatile uint8_t *)&control)[i] = 0;
    control.head = fwprof_sampler.head;
    control.per_word = fwprof_divide(FINE * FULL, fwprof_sampler.mark + 2);
    control.per_sample = fwprof_divide(FINE * FULL, fwprof_sampler.config->rate_hz | 1);
    fwprof_sampler.mark >>= 1;
    uint32_t words = (fwprof_sampler.config->rate_hz >> 3) + 1;
    fwprof_sampler.worthwhile = words < fwprof_sampler.mark >> 1 ? words : fwprof_sampler.mark >> 1;
}

/* Of the ring or of a second: up to 1, in FINE parts, rounded up. */
FWPROF_INLINE uint32_t fraction(uint32_t count, uint32_t unit)
{
    uint32_t parts = count * unit / FULL;
    return parts < FINE ? parts + 1 : FINE;
}

FWPROF_INLINE unsigned choose_step(const struct fwprof_sampler_state *sampler)
{
    const uint32_t *tail = sampler->tail;
    int32_t level = (int32_t)fraction(fwprof_ring_count(tail), control.per_word);
    int32_t rise = (int32_t)fraction(fwprof_ring_count(control.head), control.per_word);
    uint32_t time = fraction(fwprof_wire_weight(control.step), control.per_sample);
    control.head = sampler->head;
    /* While nobody reads, the level says nothing about the wire. */
    if (control.unread < ABSENCE)
        control.unread += time;
    else
        control.integral = control.peak = 0;
    if (tail != control.tail) {
        control.tail = tail;
        control.unread = 0;
        control.has_overflowed = false;
    }
    control.peak = control.peak - rise > level ? control.peak - rise : level;

    int32_t correction = (control.peak / FULL - STEADY_LEVEL) * STEPS_PER_RING;
    int32_t alarm = level / FULL - ALARMING_LEVEL;
    bool is_large = rise > LARGE_RISE * FULL || sampler->config->stacks;
    if (alarm > 0)
        correction += alarm * alarm * alarm >> (is_large ? LARGE_ALARM_SHIFT : ALARM_SHIFT);
    if (correction > 0) {
        control.steady = 0;
        if (time < FINE / 4 && control.step < FWPROF_MAX_DOWNSAMPLING)
            control.integral +=
                (correction < LARGEST_PUSH ? correction : LARGEST_PUSH) * rise >> PUSH_SHIFT;
    } else {
        control.steady += control.steady < FINE ? time : 0;
        control.integral -=
            (int32_t)(time * (uint32_t)-correction / FULL * (1 + control.steady * HASTE / FINE));
    }

    if (control.integral < 0)
        control.integral = 0;

    /* A change costs a word, so it waits until it is more than three quarters of a step. */
    int32_t change = control.integral / FULL + correction - control.step * FULL;
    if (change < FULL * 3 / 4 && change > -FULL * 3 / 4)
        return control.step;
    int32_t step = (control.step * FULL + change + FULL / 2) / FULL;
    return step < 0                                  ? 0
           : step < (int32_t)FWPROF_MAX_DOWNSAMPLING ? (unsigned)step
                                                     : FWPROF_MAX_DOWNSAMPLING;
}

FWPROF_SMALL static void begin_group(const struct fwprof_sampler_state *sampler)
{
    control.step = (uint8_t)choose_step(sampler);
    uint32_t size = fwprof_wire_weight(control.step);
    /* Scrambled, because the seed also sets the periods. */
    uint32_t draw = fwprof_wire_check(FWPROF_CHECK_SEED, sampler->seed) >> 16;
    control.left = (uint16_t)size;
    control.chosen = (uint16_t)(draw * size >> 16);
}

FWPROF_NO_HOOKS bool fwprof_downsampling_admit(const struct fwprof_event *event)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    if (control.left == 0) {
        if (!(control.step | control.integral) &&
            fwprof_ring_count(sampler->tail) < sampler->mark && !sampler->downsampling) {
            control.head = sampler->head;
            control.peak = 0;
            return true;
        }
        begin_group(sampler);
    }
    if (--control.left != control.chosen) {
        if (control.forfeit)
            control.forfeit--;
        else
            sampler->skipped += event->count;
        return false;
    }
    if (fwprof_ring_free() <= sampler->reserve) {
        /* Nothing stands for this group, so as many samples are lost, and not skipped. */
        uint32_t others = fwprof_wire_weight(control.step) - 1;
        control.forfeit += others;
        sampler->overflowed += others + event->count;
        /* It counts as a whole ring written; but only once, as the reader may just have paused. */
        if (!control.has_overflowed)
            control.head = sampler->tail;
        control.has_overflowed = true;
        return false;
    }
    if (control.step != sampler->downsampling) {
        sampler->downsampling = control.step;
        fwprof_ring_publish(fwprof_ring_put(
            sampler->head, FWPROF_RECORD_HEAD(FWPROF_RECORD_DOWNSAMPLING, control.step, 0)));
    }
    return true;
}
