/* Turns the runtime's packets into trace events; docs/internals/events-format.md specifies them. */
#ifndef DECODE_EVENTS_PACKETS_H
#define DECODE_EVENTS_PACKETS_H

#include "decode/events/clock.h"
#include "decode/events/slots.h"
#include "decode/stream/frames/framing.h"

enum {
    PACKET_MAX_BYTES = 4 * 0xff,
    PACKET_MAX_NESTING = 64,
};

/* Set the first three fields, and zero the rest. It allocates nothing. */
struct packet_reader {
    struct sink *sink;
    struct stream_tasks *tasks;
    struct event_clock *clock;
    uint8_t core;
    double duration; /* Events after it are ignored, unless it is 0. */

    uint64_t dropped; /* By the target. */
    uint64_t gaps;    /* Where packets are missing or malformed. */
    bool saw_unprivileged;
    bool saw_resumption;

    bool has_packet; /* Of this run; the next three are as that one left them. */
    uint16_t serial;
    uint16_t definitions;
    uint32_t lost;
    bool is_cut;       /* It was. */
    bool is_early;     /* No event has been in the capture yet, so drops were before it. */
    bool is_following; /* The slots are the target's. */
    struct event_slot slots[FWPROF_SLOTS];

    double time; /* The last that is sure. */
    double told; /* That of the last trace event. */
    bool in_gap;
    bool knows_task;
    uint32_t task;
    uint32_t holder;
    bool may_lack_holder; /* A gap may have taken that of the next wait. */
    size_t depth;
    uint16_t interrupts[PACKET_MAX_NESTING]; /* 0 for an entry that was not passed on. */

    uint8_t partial[PACKET_MAX_BYTES]; /* A packet that the last frame cut. */
    size_t partial_size;
};

/* Reads a packet that has ended at `size`, or of which only that much is known, if `is_cut`. */
enum status packet_reader_read(struct packet_reader *reader, const uint8_t *data, size_t size,
                               bool is_cut, struct error *err);
/* Takes a frame of events. */
enum status packet_reader_feed(struct packet_reader *reader, const struct frame *frame,
                               struct error *err);
/* Frames were lost, or no more come: reads what there is of a packet that was cut. */
enum status packet_reader_break(struct packet_reader *reader, struct error *err);
/* The target has begun another run, after a reset or else after a stop. */
enum status packet_reader_restart(struct packet_reader *reader, bool was_reset, struct error *err);
/* No event is missing up to the latest time on the clock, so what was open has gone on so long. */
enum status packet_reader_confirm(struct packet_reader *reader, struct error *err);
/* Warns of dropped events, if there were any. */
enum status packet_reader_warn(const struct packet_reader *reader, struct error *err);

#endif
