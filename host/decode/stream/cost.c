#include "decode/stream/cost.h"

#include <math.h>

/* Leaving an interrupt takes about half as long as entering it and reaching the timer. */
static const double latencies_per_interrupt = 1.5;
/* Each reading may be a tick out, which must stay under a quarter of the result. */
static const double fewest_ticks_per_interrupt = 6;
/* The most that the readings of one interrupt can lose between them. */
static const double most_unread_ticks = 4;

void stream_cost_read(struct stream_cost *cost, const uint32_t *words, double clock_hz)
{
    uint64_t interrupts = cost->interrupts - cost->counted;
    bool whole = !cost->has_gap;
    cost->counted = cost->interrupts;
    cost->has_gap = false;
    if (!whole || interrupts == 0 || clock_hz <= 0)
        return;
    cost->latency = (words[1] >> 16) / clock_hz;
    cost->tick = fmax(cost->tick, 1 / clock_hz);
    cost->measured += interrupts;
    cost->paused += words[0] / clock_hz;
    cost->work += (double)interrupts * (words[1] & 0xffff) / clock_hz;
}

double stream_cost_paused(const struct stream_cost *cost, uint64_t missing)
{
    if (cost->measured == 0)
        return 0;
    return cost->paused * (double)(cost->interrupts + missing) / (double)(cost->measured + missing);
}

bool stream_cost_in_handler(const struct stream_cost *cost, uint64_t missing, double *seconds)
{
    if (cost->measured == 0 || cost->paused == 0)
        return false;
    double interrupts = (double)(cost->interrupts + missing);
    double each = latencies_per_interrupt * cost->latency + cost->work / (double)cost->measured;
    *seconds = stream_cost_paused(cost, missing) + interrupts * each;
    if (*seconds >= interrupts * fewest_ticks_per_interrupt * cost->tick)
        return true;
    *seconds += interrupts * most_unread_ticks * cost->tick;
    return false;
}
