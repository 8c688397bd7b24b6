#include "decode/stream/timing.h"

#include "fwprof_events_format.h"
#include "fwprof_wire.h"

#include <math.h>

enum {
    NARROW_BITS = 40,
    /* The dither then leaves their sum 2% in doubt. */
    FEWEST_INTERVALS = 200,
    /* More at once are a loss or a group, whose own length leaves more doubt than the dither. */
    MOST_FOLLOWED = 4096,
};

/* A longer interval, in periods, is a debugger's halt or a stop. */
static const double longest_interval = 200;
static const double tolerated_ratio = 1.2;

static const double usual_error = 0.01;
/* The target can measure most of the time for which its timer stands, but not the ends. */
static const double pause_error = 0.05;

static uint32_t seed_after(uint32_t seed, uint64_t periods)
{
    for (uint32_t factor = FWPROF_DITHER_MULTIPLIER; periods; periods /= 2, factor *= factor)
        seed *= periods % 2 ? factor : 1;
    return seed;
}

void stream_timing_set_seed(struct stream_timing *timing, uint32_t seed, uint32_t periods)
{
    timing->seed = seed_after(seed, periods);
}

void stream_timing_pass(struct stream_timing *timing, uint64_t expiries)
{
    if (!timing->seed || expiries > MOST_FOLLOWED) {
        timing->seed = timing->seed ? seed_after(timing->seed, expiries) : 0;
        timing->unfollowed += (double)expiries;
        return;
    }
    uint32_t seed = timing->seed;
    int64_t sum = 0;
    for (; expiries; expiries--) {
        seed *= FWPROF_DITHER_MULTIPLIER;
        sum += (int64_t)seed - INT32_MAX;
    }
    timing->seed = seed;
    timing->surplus += (double)sum / UINT32_MAX;
}

void stream_timing_lose(struct stream_timing *timing, uint64_t expiries)
{
    stream_timing_pass(timing, expiries);
    timing->unsampled += (double)expiries;
    timing->longest_loss = fmax(timing->longest_loss, (double)expiries);
}

/* A period is drawn evenly from a range of one mean, so it has a variance of a twelfth. */
double stream_timing_error(const struct stream_timing *timing, double rate, double paused)
{
    double periods = fmax(2 * sqrt(timing->unfollowed / 12), timing->longest_loss);
    periods = fmax(periods, pause_error * paused * rate);
    return timing->clock.hz == 0 && periods > 2 && periods / rate > usual_error ? periods / rate
                                                                                : 0;
}

void stream_timing_read(struct stream_timing *timing, const uint32_t *record)
{
    size_t count = record[0] >> 16;
    if (count == 0 || timing->clock.hz == 0)
        return;
    uint64_t high = count > 1 ? record[2] & 0xffff : record[0] >> 8 & 0xff;
    timing->next = event_clock_extend(&timing->clock, high << 32 | record[1],
                                      count > 1 ? FWPROF_PACKET_TIME_BITS : NARROW_BITS);
    timing->has_next = true;
    timing->is_adrift = false;
    if (timing->clock.awaits_sample)
        timing->clock.origin = timing->next;
    timing->clock.awaits_sample = false;
}

double stream_timing_take(struct stream_timing *timing, double reckoned, double seconds, bool late)
{
    struct event_clock *clock = &timing->clock;
    double time = reckoned;
    if (clock->hz > 0) {
        /* An NMI that lands in the recorder cannot read the time; no period is shorter than this.
         */
        time = timing->has_next ? clock->offset + event_clock_since_origin(clock, timing->next)
                                : timing->last + seconds / 2;
        time = fmax(time, clock->offset);
        bool is_plain = timing->has_next && !late;
        if (is_plain && timing->last_is_plain && time - timing->last < longest_interval * seconds) {
            timing->intervals++;
            timing->by_clock += time - timing->last;
            timing->by_periods += seconds;
        }
        timing->last_is_plain = is_plain;
        timing->has_next = false;
    }
    if (time > timing->last)
        timing->last = time;
    if (timing->last > clock->latest)
        clock->latest = timing->last;
    return timing->last;
}

enum status stream_timing_warn(const struct stream_timing *timing, double pause, struct sink *sink,
                               struct error *err)
{
    if (timing->intervals < FEWEST_INTERVALS)
        return STATUS_OK;
    double ratio = timing->by_clock / (timing->by_periods + pause * (double)timing->intervals);
    if (ratio < tolerated_ratio && ratio > 1 / tolerated_ratio)
        return STATUS_OK;
    return sink_warn(sink, err, "event-clock",
                     "by the sampling timer, the events' clock runs at about %.3g MHz and not at "
                     "%.3g, so every time is wrong; %s",
                     ratio * timing->clock.hz / 1e6, timing->clock.hz / 1e6,
                     ratio < 1 ? "give its true rate as the `hz` of .clock, or if it stops while "
                                 "the core sleeps, as cycle counters do, name a timer there"
                               : "give its true rate as the `hz` of .clock");
}
