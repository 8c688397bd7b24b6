#include "decode/events/clock.h"

#include "fwprof_events_format.h"

enum {
    NARROW_BITS = 40
};

void event_clock_restart(struct event_clock *clock, double hz, double offset)
{
    *clock = (struct event_clock){.hz = hz, .offset = offset, .latest = offset};
}

static uint64_t nearest(uint64_t known, uint64_t ticks, unsigned bits)
{
    uint64_t half = UINT64_C(1) << (bits - 1);
    return known + ((ticks - known + half) & (2 * half - 1)) - half;
}

uint64_t event_clock_extend(struct event_clock *clock, uint64_t ticks, unsigned bits)
{
    if (!clock->has_origin)
        clock->origin = clock->last = ticks;
    clock->has_origin = true;
    if (bits == FWPROF_PACKET_TIME_BITS && !clock->has_upper_bits) {
        clock->bias = ticks - nearest(clock->last, ticks, NARROW_BITS);
        clock->has_upper_bits = true;
    }
    clock->last = nearest(clock->last, ticks - clock->bias, bits);
    return clock->last;
}
