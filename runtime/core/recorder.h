/*
 * The recorder of timed events. It writes them straight into packets, each of which begins with
 * the time and the count of losses, and so can be read without the one before.
 *
 * A name, a task or an object goes by a slot of a small cache, whose key is its address. A miss
 * writes a definition first. Emptying the cache now and then repeats them all, for a host that
 * joins late and for a flight recorder that has written over the first ones.
 *
 * Writers mask interrupts, and also shut a gate, which turns away an NMI.
 */
#ifndef FWPROF_RECORDER_H
#define FWPROF_RECORDER_H

#include "../include/fwprof_events_format.h"

#define RECORDER_OFF 0
#define RECORDER_OPEN 1 /* Any other value is shut. */
#define RECORDER_PROBES 4
#define RECORDER_MULTIPLIER 0x9e3779b1

/* A code is a tag, a kind of slot, and these. */
#define CODE_OWN_TASK 0x800  /* The key is a struct fwprof_task. */
#define CODE_OPTIONAL 0x1000 /* Nothing is lost if there is no room for it. */

#ifndef __ASSEMBLER__

#include "encoder.h"

#define FWPROF_NO_KEY UINTPTR_MAX

struct fwprof_request {
    uintptr_t key; /* For a mark or an object, the address with every bit inverted. */
    uint32_t code;
    uint32_t operand;
    const char *name; /* Of an object. */
    fwprof_describer *describe;
};

/* A port's assembly may rely on the order of the fields up to `keys`. */
struct fwprof_recorder {
    /* As a kernel's adapter last told. A start clears all but these. */
    const void *volatile task;
    fwprof_describer *volatile describe;

    void (*record)(struct fwprof_request *request); /* Null until the first start. */
    volatile uint32_t *capture;
    const volatile uint32_t *counter;
    uint32_t flip;           /* All ones for a clock that counts down. */
    uint8_t *volatile limit; /* A fast path may write an event that begins below it. */
    volatile uintptr_t gate;
    uint8_t *at;
    uint32_t last; /* The clock at the last event. */
    volatile uintptr_t keys[FWPROF_SLOTS];
};

/* What only the slow paths need. */
struct fwprof_packets {
    uint16_t definitions;
    volatile uint16_t flags; /* For the next packet. */
    volatile bool in_sample;
    volatile bool draining;
    bool has_sample_time;
    bool kept_sample;

    uint64_t time; /* When the clock was at `base`. */
    uint32_t base;
    uint32_t mask;
    uint32_t (*read)(void);
    volatile uint32_t spare;

    uint8_t *volatile end; /* The same as `limit`, whatever the clock. */
    uint32_t *open;        /* The packet that is being written, or null. */
    uint32_t *next;
    volatile uint32_t closed; /* Counts of packets. */
    volatile uint32_t sent;
    volatile uint32_t lost;
    uint32_t told_lost;
    uint32_t since;        /* The time of the last packet, or of a trigger. */
    int32_t until_renewal; /* In words, as are the sizes. */

    uint32_t *first;
    uint32_t *after; /* The last packet. */
    uint32_t size;
    uint32_t count;
    int32_t renewal;

    uint32_t *sending;
    uint32_t taken; /* Of that packet. */
    uint64_t sample_time;
    uint32_t stamped; /* The upper word of the last sample's time, plus 1. */
    uint32_t sample_sequence;

    /* A flight recorder's. */
    volatile struct fwprof_flight_header *flight;
    int32_t after_trigger; /* Words that may still be written. */
    uint32_t series;       /* Words of samples since all was last said anew. */
    volatile bool drop_samples;
};

extern struct fwprof_recorder fwprof_recorder;
extern struct fwprof_packets fwprof_packets;

/* Records any event, whatever that takes, or counts it as lost. */
void fwprof_recorder_record(struct fwprof_request *request);
/* The same for one with no slot. */
void fwprof_recorder_note(uint32_t code, uint32_t operand);
/* What a fast path cannot do. `extra` is a describer or an operand, as the code has it. */
void fwprof_record_slowly(uintptr_t key, uint32_t code, uintptr_t extra);
/* Ticks since the start. False if the gate is shut. */
bool fwprof_recorder_time(uint64_t *time);
/* Ends the packet, so that it can be sent. The next event begins another. */
void fwprof_recorder_close(void);
/* For the sampler's `task_switched`. */
void fwprof_record_switch(struct fwprof_task *task);
/* Reads the clock as one that counts up. */
uint32_t fwprof_recorder_clock(void);
/* Follows the clock through a silence, and ends a packet that has waited long. */
void fwprof_events_poll(void);
/* Has a transport send the packets, unless it is busy. */
void fwprof_events_drain(void);

/* The header lies before the packets, and the ring of records between them and `end`. */
enum fwprof_status fwprof_flight_open(volatile struct fwprof_flight_header *header, uint32_t *end);
/* Whether it records now. If so, it is about to write that many words of events. */
bool fwprof_flight_admit(uint32_t words);
/* Only after a trigger. */
void fwprof_flight_freeze(void);
void fwprof_flight_end_sample(void);

FWPROF_INLINE unsigned fwprof_home_slot(uintptr_t key)
{
    return (uint32_t)key * fwprof_wire_multiplier() >> (32 - FWPROF_SLOT_BITS);
}

/* The next event goes by the slow path, and into a new packet. It needs no lock. */
FWPROF_INLINE void fwprof_recorder_seal(void)
{
    fwprof_packets.end = NULL;
    fwprof_recorder.limit = NULL;
}

/*
 * Gives the place after it. The tag comes last, and the end is marked first, so that a flight
 * recorder can be read wherever the core stops.
 */
FWPROF_INLINE uint8_t *fwprof_put_event(uint8_t *at, uint32_t tag, uint32_t ticks, bool has_operand,
                                        uint32_t operand)
{
    volatile uint8_t *to = at;
    if (has_operand) {
        to[3] = (uint8_t)operand;
        to[4] = (uint8_t)(operand >> 8);
        at += 2;
    }
    ((volatile uint8_t *)at)[3] = FWPROF_TAG_END;
    to[1] = (uint8_t)ticks;
    to[2] = (uint8_t)(ticks >> 8);
    to[0] = (uint8_t)tag;
    return at + 3;
}

#endif

#endif
