#include "decode/stream/core_time.h"

#include "fwprof_events_format.h"

#include <math.h>

/* The longest that a core keeps its samples before it sends them, on a wire that keeps up. */
static const double longest_lag = 1;

/* The second of the capture at which a run with no events began. */
static double beginning_of(const struct core_time *time, const struct sink *sink,
                           const struct frame *header)
{
    struct shared_time *shared = time->shared;
    double now = sink_seconds(sink->whole);
    if (!shared)
        return time->has_begun ? 0 : now;
    uint32_t delay = header->words[FWPROF_HEADER_STARTED_AFTER];
    if (time->has_begun && delay == 0) {
        /* It is the first core to start again, and the others will count from now. */
        shared->offset = now;
        shared->joined_late = false;
    }
    return shared->joined_late ? now : fmin(shared->offset + delay * 1e-3, now + longest_lag);
}

static void take_origin(const struct shared_time *shared, struct event_clock *clock)
{
    clock->offset = shared->offset;
    if (shared->has_origin)
        event_clock_extend(clock, shared->origin, FWPROF_PACKET_TIME_BITS);
}

/* The target's ticks start from 0 again after a reset, and when all of its cores had stopped. */
static void join_era(struct core_time *time, struct event_clock *clock, bool is_first,
                     bool was_reset)
{
    struct shared_time *shared = time->shared;
    bool others_run = shared->running > (unsigned)time->runs;
    if (time->has_begun && time->era == shared->era && (was_reset || !others_run)) {
        shared->era++;
        shared->has_origin = false;
        shared->offset = shared->latest;
    }
    time->era = shared->era;
    if (is_first && !shared->has_origin) {
        shared->has_origin = true;
        shared->origin = 0;
    }
    take_origin(shared, clock);
}

void core_time_begin_run(struct core_time *time, struct sink *sink, struct event_clock *clock,
                         const struct frame *header, bool is_first, bool was_reset)
{
    if (sink->whole && header->is_of_several && header->count > FWPROF_HEADER_STARTED_AFTER)
        time->shared = cores_shared_time(sink);
    bool shares_clock = time->shared && clock->hz > 0;
    if (shares_clock)
        join_era(time, clock, is_first, was_reset);
    else if (is_first)
        event_clock_extend(clock, 0, FWPROF_PACKET_TIME_BITS);

    if (sink->whole && is_first && !shares_clock) {
        time->start = fmax(time->start, beginning_of(time, sink, header) - sink_seconds(sink));
        cores_set_start(sink, time->start);
    }
    if (time->shared && !time->has_begun)
        time->shared->joined_late |= !is_first;
    time->has_begun = true;
}

void core_time_follow(struct core_time *time, struct event_clock *clock, bool runs)
{
    struct shared_time *shared = time->shared;
    if (!shared)
        return;
    shared->running += (unsigned)runs - (unsigned)time->runs;
    time->runs = runs;
    shared->latest = fmax(shared->latest, clock->latest);
    if (clock->hz == 0 || time->era != shared->era)
        return;
    /* After a late join, the first whole time that comes from any core sets the origin for all. */
    if (!shared->has_origin && clock->has_upper_bits) {
        shared->has_origin = true;
        shared->origin = clock->origin + clock->bias;
    } else if (shared->has_origin && clock->has_upper_bits) {
        clock->origin = shared->origin - clock->bias;
    } else if (!clock->has_origin) {
        take_origin(shared, clock);
    }
}
