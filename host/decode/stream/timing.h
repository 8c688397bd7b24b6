/*
 * When each sample of a stream was taken. With events, the target tells. Without, it is worked out
 * from the periods that have passed, those of lost samples included. Their lengths are random, and
 * over a long run would add up to a large error, so the same generator is run here.
 */
#ifndef DECODE_STREAM_TIMING_H
#define DECODE_STREAM_TIMING_H

#include "decode/events/clock.h"
#include "event/sink.h"

/* All zeros has seen nothing. Times are in seconds. */
struct stream_timing {
    struct event_clock clock;
    double last; /* The last sample's. */

    /* With events. */
    bool has_next; /* A record has given the next sample's time. */
    uint64_t next;
    bool is_adrift;     /* Records were lost since the last such, so no time can be guessed. */
    bool last_is_plain; /* It was on time, and nothing is missing since. */
    /* Between such samples: their number, the time by the clock, and that by the periods. */
    uint64_t intervals;
    double by_clock;
    double by_periods;

    /* Without. */
    double unsampled;  /* Periods for which no sample stands. */
    uint32_t seed;     /* Of the dither, as the target has it; 0 where it has not told. */
    double surplus;    /* By how many periods those that have passed exceed as many of the mean. */
    double unfollowed; /* Periods whose length is not known. */
    double longest_loss; /* In periods. Only a header tells of one, so its place is in doubt. */
};

/* For a new run whose dither began with that seed, and has had so many periods since. */
void stream_timing_set_seed(struct stream_timing *timing, uint32_t seed, uint32_t periods);
/* The timer has expired so many more times. */
void stream_timing_pass(struct stream_timing *timing, uint64_t expiries);
/* The same, for samples that were lost. */
void stream_timing_lose(struct stream_timing *timing, uint64_t expiries);
/* The seconds by which a time may be off; 0 where that is under 10 ms or two periods. The
 * timer has stood for `paused` seconds. */
double stream_timing_error(const struct stream_timing *timing, double rate, double paused);
/* Takes a record of time, from its first word on. */
void stream_timing_read(struct stream_timing *timing, const uint32_t *record);
/* The time of a sample that stands for `seconds`, where the periods alone would say `reckoned`. */
double stream_timing_take(struct stream_timing *timing, double reckoned, double seconds, bool late);
/* Warns where the events' clock disagrees with the timer, which stood for `pause` at each sample.
 */
enum status stream_timing_warn(const struct stream_timing *timing, double pause, struct sink *sink,
                               struct error *err);

#endif
