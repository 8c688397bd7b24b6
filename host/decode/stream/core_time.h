/*
 * Puts the streams of several cores on one time axis. The cores of one runtime count their events'
 * ticks from the same zero; without events, each says how much later than the first it started. Of
 * any other core, only the moment at which its stream began to come is known.
 */
#ifndef DECODE_STREAM_CORE_TIME_H
#define DECODE_STREAM_CORE_TIME_H

#include "decode/events/clock.h"
#include "decode/stream/frames/framing.h"
#include "event/sink.h"

/* All zeros is a core whose stream has not begun. */
struct core_time {
    double start; /* The second of the capture at which its own time is 0. */
    bool has_begun;

    struct shared_time *shared; /* Null unless its runtime serves several cores. */
    unsigned era;
    bool runs;
};

/* For each header that begins a run, once `clock` has been restarted. */
void core_time_begin_run(struct core_time *time, struct sink *sink, struct event_clock *clock,
                         const struct frame *header, bool is_first, bool was_reset);
/* After each frame. */
void core_time_follow(struct core_time *time, struct event_clock *clock, bool runs);

#endif
