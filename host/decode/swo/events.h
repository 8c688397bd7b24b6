/* Gives ITM packets their times, and sends them to the sink as samples and interrupts. */
#ifndef DECODE_SWO_EVENTS_H
#define DECODE_SWO_EVENTS_H

#include "decode/swo/framing.h"
#include "event/sink.h"

enum {
    SWO_MAX_WAITING = 32, /* Packets that may share one timestamp. */
    SWO_MAX_NESTING = 32,
    SWO_EXCEPTION_COUNT = 512,
};

/* Set the first group, and zero the rest. */
struct swo_events {
    struct sink *sink; /* Its log gets what the firmware writes to stimulus port 0. */
    /* The clocks to take times from, the best first. */
    double timestamp_hz;        /* Or 0. */
    double sample_hz;           /* Or 0. */
    struct event_stamp arrival; /* Of the bytes that are being fed. */

    uint64_t samples;
    uint64_t overflows;
    uint64_t entries[SWO_EXCEPTION_COUNT];
    bool has_timestamps; /* Whether or not they can be used. */
    bool has_exceptions;
    bool ignores_exceptions;

    double now;
    bool by_timestamps;
    bool missed_timestamp; /* The next one counts from a moment that we did not see. */
    double stamped_seconds;
    uint64_t stamped_samples;
    /* A timestamp follows the packets that it is of. */
    struct swo_packet waiting[SWO_MAX_WAITING];
    size_t waiting_count;

    bool is_tracing; /* An interrupt's event was sent, and no gap since. */
    bool traced_by_samples;
    bool has_untimed_exceptions;
    uint16_t active[SWO_MAX_NESTING]; /* The handlers that are known to run, the innermost last. */
    size_t depth;
};

/* Shows it some sound packets before they are taken, to tell whether they have timestamps. */
void swo_events_preview(struct swo_events *events, const struct swo_packet *packets, size_t count);
enum status swo_events_take(struct swo_events *events, const struct swo_packet *packet,
                            struct error *err);
/* A sample from among damaged bytes, whose timestamps cannot be trusted. */
enum status swo_events_take_stray(struct swo_events *events, const struct swo_packet *packet,
                                  struct error *err);
/* Packets are missing here, and time with them. */
enum status swo_events_break(struct swo_events *events, struct error *err);
/* Sends what still waits, and warns of a timeline that is coarse or missing. */
enum status swo_events_finish(struct swo_events *events, struct error *err);

/* The samples in a second of the timestamps' time, or 0 where there were none. */
double swo_events_rate(const struct swo_events *events);
struct event_stamp swo_events_stamp(const struct swo_events *events);

#endif
