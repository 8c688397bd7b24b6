/*
 * The format of timed events, which the runtime, its assembly and the host share;
 * docs/internals/events-format.md specifies it.
 */
#ifndef FWPROF_EVENTS_FORMAT_H
#define FWPROF_EVENTS_FORMAT_H

/*
 * An event is a tag byte, two bytes of ticks since the one before, and for some tags two bytes of
 * operand. The low byte comes first, on every CPU.
 */
#define FWPROF_EVENT_BYTES 3
#define FWPROF_LONG_EVENT_BYTES 5
#define FWPROF_TAG_END 0        /* Alone: the packet has no more. */
#define FWPROF_TAG_DEFINITION 1 /* Alone: words follow, from the next aligned one on. */
#define FWPROF_TAG_NOTHING 4
#define FWPROF_TAG_INTERRUPT_EXIT 5
#define FWPROF_TAG_TRIGGER 6
/* From here to 14, each has an operand. */
#define FWPROF_TAG_INTERRUPT 8     /* Its number. */
#define FWPROF_TAG_PROFILER 9      /* The ticks for which the profiler has just had the CPU. */
#define FWPROF_TAG_BLOCK 10        /* The reason; it is on no object. */
#define FWPROF_TAG_UPPER_HALVES 11 /* In both fields, those of the next event's. */
/* From here to 63, the tag is the number of an interrupt that begins. */
#define FWPROF_TAG_FIRST_INTERRUPT 15
/* With a slot in the low bits. What they mean depends on the slot's kind. */
#define FWPROF_TAG_BEGIN 0x40  /* A span begins, a mark is made, or a task runs. */
#define FWPROF_TAG_FINISH 0x80 /* A span ends, or a task is ready. */
#define FWPROF_TAG_NOTE 0xc0   /* With an operand: a value, the reason for a wait, or one of: */
#define FWPROF_NOTE_HOLDER 0   /* The task holds the object of the next wait. */
#define FWPROF_NOTE_SUSPENDED 1

#define FWPROF_SLOT_BITS 6
#define FWPROF_SLOTS (1 << FWPROF_SLOT_BITS)

/*
 * A definition's first word: priority (31-16), words in all (15-12), flags, kind (9-8) and slot. An
 * address or a task's identity follows, as wide as an address, and then the bytes of any name.
 */
#define FWPROF_KIND_MASK 3
#define FWPROF_KIND_LABEL 0
#define FWPROF_KIND_MARK 1
#define FWPROF_KIND_OBJECT 2
#define FWPROF_KIND_TASK 3
#define FWPROF_DEFINITION_KIND_SHIFT 8
#define FWPROF_DEFINITION_LOWER_IS_URGENT 0x400
#define FWPROF_DEFINITION_IDLE 0x800
#define FWPROF_DEFINITION_LENGTH_SHIFT 12
#define FWPROF_DEFINITION_PRIORITY_SHIFT 16

/* In a packet's first word, between its serial number (31-16) and its words in all (7-0). */
#define FWPROF_PACKET_VALID 0x100
#define FWPROF_PACKET_RENEWS 0x200       /* From here on, each slot is defined again. */
#define FWPROF_PACKET_RESUMES 0x400      /* The profiler was stopped before it. */
#define FWPROF_PACKET_UNPRIVILEGED 0x800 /* Such code has tried to record. */
#define FWPROF_PACKET_SERIAL_SHIFT 16
#define FWPROF_PACKET_TIME_BITS 48

/* A flight recorder's state. */
#define FWPROF_FLIGHT_TRIGGERED 1
#define FWPROF_FLIGHT_FROZEN 2
#define FWPROF_FLIGHT_WAS_RESET 4

#ifndef __ASSEMBLER__

#include "fwprof_tables_format.h"

__attribute__((no_instrument_function, always_inline)) static inline unsigned
fwprof_event_size(unsigned tag)
{
    return tag >= FWPROF_TAG_NOTE ||
                   (tag >= FWPROF_TAG_INTERRUPT && tag < FWPROF_TAG_FIRST_INTERRUPT)
               ? FWPROF_LONG_EVENT_BYTES
               : FWPROF_EVENT_BYTES;
}

enum fwprof_packet_word {
    FWPROF_PACKET_HEAD,
    FWPROF_PACKET_TIME,      /* Ticks since the start. */
    FWPROF_PACKET_TIME_HIGH, /* In bits 15-0; above them, the definitions in earlier packets. */
    FWPROF_PACKET_LOST,      /* Events dropped since the start. */
    FWPROF_PACKET_HEAD_WORDS
};

/* Packets follow it, and after them the ring of the stream's records. Sizes are in words. */
struct fwprof_flight_header {
    /* With FWPROF_TABLES_FLIGHT, and no slots. `runtime` is the address of fwprof_encode. */
    struct fwprof_tables_header tables;
    uint32_t state;
    uint32_t build;  /* Tells this firmware's recording from another's, after a reset. */
    uint32_t stream; /* The core and the flags of a stream's header. */
    uint32_t event_hz;
    uint32_t packet_size;
    uint32_t packet_count;
    uint32_t tail; /* From the ring's start: the oldest record, and the place of the next. */
    uint32_t head;
};

#endif

#endif
