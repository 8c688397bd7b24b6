/*
 * When each sample of a stream was taken. With events, the target tells. Without, it is worked out
 * from the periods that have passed, those of lost samples included.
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
    bool last_is_plain; /* It was on time, and nothing is missing since. */
    /* Between such samples: their number, the time by the clock, and that by the periods. */
    uint64_t intervals;
    double by_clock;
    double by_periods;

    /* Without. */
    double unsampled; /* Periods for which no sample stands, and the dither's surplus. */
};

/* Takes a record of time, from its first word on. */
void stream_timing_read(struct stream_timing *timing, const uint32_t *record);
/* The time of a sample that stands for `seconds`, where the periods alone would say `reckoned`. */
double stream_timing_take(struct stream_timing *timing, double reckoned, double seconds, bool late);
/* Warns where the events' clock disagrees with the timer, which stood for `pause` at each sample.
 */
enum status stream_timing_warn(const struct stream_timing *timing, double pause, struct sink *sink,
                               struct error *err);

#endif
