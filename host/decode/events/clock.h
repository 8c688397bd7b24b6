/* Turns the ticks of the target's one clock, which events and samples share, into seconds. */
#ifndef DECODE_EVENTS_CLOCK_H
#define DECODE_EVENTS_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is the clock of a stream with no events. */
struct event_clock {
    double hz;
    double offset; /* The seconds of the capture at `origin`. */
    double latest; /* Of all the times that have been given out. */

    bool has_origin;
    bool awaits_sample; /* What waited for the host is old; the first fresh sample is the origin. */
    bool has_upper_bits; /* A time of full width has come, and has set `bias`. */
    uint64_t origin;
    uint64_t bias; /* The target's ticks less ours. */
    uint64_t last;
};

/* For a new run, whose times go on from `offset`. Its origin is the first time that comes. */
void event_clock_restart(struct event_clock *clock, double hz, double offset);
/* Gives whole ticks, from the target's low `bits`: those nearest to the last that came. */
uint64_t event_clock_extend(struct event_clock *clock, uint64_t ticks, unsigned bits);

/* Negative for what is older than the run's origin. */
static inline double event_clock_since_origin(const struct event_clock *clock, uint64_t ticks)
{
    return (double)(int64_t)(ticks - clock->origin) / clock->hz;
}

#endif
