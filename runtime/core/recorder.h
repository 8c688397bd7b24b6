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
#include "cores.h"

#define RECORDER_OFF 0
#define RECORDER_OPEN 1 /* Any other even value is shut. */
#define RECORDER_PROBES 4
#define RECORDER_MULTIPLIER 0x9e3779b1

/* A code is a tag. One that takes a slot has a kind in its place, or else this. */
#define CODE_OWN_TASK (4 | FWPROF_KIND_TASK) /* The key is a struct fwprof_task. */
/* With any code: nothing is lost if there is no room for it. */
#define CODE_OPTIONAL 0x100
/* It is written only after a silence of a quarter of the clock's range. */
#define CODE_ONLY_IF_DUE 0x200

/* For the assembly of a 32-bit port. */
#define RECORDER_END 12
#define RECORDER_CAPTURE 20
#define RECORDER_GATE 36
#define RECORDER_LAST 40
#define RECORDER_AT 44
#define RECORDER_KEYS 48

#ifndef __ASSEMBLER__

#include "encoder.h"

#define FWPROF_NO_KEY UINTPTR_MAX
#define FWPROF_NO_TIME 0

#if defined(FWPROF_PORT_RECORDS_EVENTS) && !defined(FWPROF_PORTABLE)
#define FWPROF_EVENTS_IN_ASSEMBLY
#endif

#if defined(FWPROF_EVENTS_IN_ASSEMBLY) && defined(FWPROF_PORT_EVENT_STEP)
#define FWPROF_EVENT_STEP FWPROF_PORT_EVENT_STEP
#else
#define FWPROF_EVENT_STEP 1
#endif

struct fwprof_request {
    uintptr_t key; /* For a mark or an object, the address with every bit inverted. */
    uint32_t code;
    uint32_t operand;
    const char *name; /* Of an object. */
    fwprof_describer *describe;
    /* The recorder sets these. */
    uint32_t least; /* It is written only after a silence of so many ticks. */
    uint64_t time;  /* Once such a silence is over. */
};

/* A port's assembly may rely on the order of the fields up to `keys`. */
struct fwprof_recorder_state {
    /* As a kernel's adapter last told. A start clears all but these. */
    const void *volatile task;
    fwprof_describer *volatile describe;

    void (*record)(struct fwprof_request *request); /* Null until the first start. */
    uint8_t *volatile end; /* An event must begin below it. Null ends the packet. */
    uint32_t multiplier;
    volatile uint32_t *capture;
    const volatile uint32_t *counter;
    uint8_t *volatile limit; /* The same as `end`, where the clock is `fast`; else null. */
    uint32_t step;           /* Negative for a clock that counts down. */
    volatile uintptr_t gate;
    uint32_t last; /* The clock at the last event. */
    uint8_t *at;   /* Null where no packet is open. */
    volatile uintptr_t keys[FWPROF_SLOTS];
};

/* The rest is reached only through this, so that a stream need not link it. */
struct fwprof_flight {
    /* Whether it records now. If so, it is about to write that many words. */
    bool (*admit)(uint32_t words);
    /* Does so only after a trigger. */
    void (*freeze)(void);
    void (*end_sample)(void);
};

/* What only the slow paths need. Sizes are in words. */
struct fwprof_packets_state {
    uint16_t definitions;
    volatile uint16_t flags; /* For the next packet. */
    volatile bool in_sample;
    volatile bool draining;
    bool kept_sample;

    uint64_t time; /* When the clock was at `base`. */
    uint32_t base;
    uint32_t mask;
    uint32_t direction; /* 1 or -1. */
    uint32_t (*read)(void);
    volatile uint32_t spare;

    uintptr_t fast;            /* All ones where a fast path can read the clock as it is. */
    volatile uint32_t *packet; /* The one that is being written, or else the next. */
    volatile uint32_t closed;  /* Counts of packets. */
    volatile uint32_t sent;
    volatile uint32_t lost;
    uint32_t told_lost;
    uint32_t since;   /* The time of the last packet, or of a trigger. */
    uint32_t renewed; /* When names were last due by the time. */
    int32_t until_renewal;

    uint32_t *first;
    uint32_t *after; /* The last packet. */
    uint32_t size;
    uint32_t count;
    int32_t renewal;
    const struct fwprof_flight *flight;

    uint32_t *sending;
    uint32_t taken;   /* Of that packet. */
    uint32_t stamped; /* The upper word of the last sample's time, plus 1. */
    uint64_t sample_time;
    uint32_t sample_sequence;
};

extern struct fwprof_recorder_state FWPROF_EACH(fwprof_recorder) FWPROF_SYMBOL(fwprof_recorder);
#define fwprof_recorder FWPROF_OWN(fwprof_recorder)
extern struct fwprof_packets_state FWPROF_EACH(fwprof_packets) FWPROF_SYMBOL(fwprof_packets);
#define fwprof_packets FWPROF_OWN(fwprof_packets)

/* Records any event, whatever that takes, or counts it as lost. */
void fwprof_recorder_record(struct fwprof_request *request);
/* The same for one with no slot. With CODE_ONLY_IF_DUE, it gives the time. */
uint64_t fwprof_recorder_note(uint32_t code, uint32_t operand);
/* What a fast path cannot do. `extra` is a describer or an operand, as the code has it. */
void fwprof_record_slowly(uintptr_t key, uintptr_t extra, uint32_t code);
/* Ends the packet, so that it can be sent. Only privileged code may, unless the gate is off. */
void fwprof_recorder_close(void);
/* For the sampler's `task_switched`. */
void fwprof_record_switch(struct fwprof_task *task);

/* With several cores: makes this one's time that of any other that records. */
void fwprof_cores_share_time(struct fwprof_recorder_state *recorder,
                             struct fwprof_packets_state *packets);
/* Follows the clock through a silence, and ends a packet that has waited long. Gives the time. */
uint64_t fwprof_events_poll(void);
/* Has a transport send the packets, unless it is busy. */
void fwprof_events_drain(void);
/*
 * Sets the clock up, and makes packets of `share` words at `memory`, at least `least` of them if
 * it can. Their ring's end is then `after`.
 */
enum fwprof_status fwprof_events_open(uint32_t *memory, size_t share, unsigned least);
/* For a struct fwprof_events: with a transport, and with one or none. */
enum fwprof_status fwprof_events_open_stream(uint32_t *memory, size_t words);
enum fwprof_status fwprof_events_open_any(uint32_t *memory, size_t words);

FWPROF_INLINE uint32_t fwprof_recorder_clock(const struct fwprof_recorder_state *recorder,
                                             const struct fwprof_packets_state *packets)
{
    if (packets->read)
        return packets->read();
    *recorder->capture = 1;
#ifndef FWPROF_EVENTS_IN_ASSEMBLY
    if (!recorder->counter)
        return fwprof_port_clock();
#endif
    return *recorder->counter;
}

/* Ticks since the start, or FWPROF_NO_TIME where this code cannot record. */
FWPROF_INLINE uint64_t fwprof_recorder_time(void)
{
    return fwprof_recorder_note(FWPROF_TAG_NOTHING | CODE_OPTIONAL | CODE_ONLY_IF_DUE, 0);
}

FWPROF_INLINE unsigned fwprof_home_slot(uintptr_t key, uint32_t code)
{
    uint32_t hash = (uint32_t)key * fwprof_wire_multiplier();
    return (hash >> (32 - FWPROF_SLOT_BITS) ^ code) % FWPROF_SLOTS;
}

/*
 * Gives the place after it. The tag comes last, and the end is marked first, so that a flight
 * recorder can be read wherever the core stops. The ticks must fit; with no operand, give 0.
 */
FWPROF_INLINE uint8_t *fwprof_put_event(uint8_t *at, uint32_t tag, uint32_t ticks, unsigned size,
                                        uint32_t operand)
{
#ifdef FWPROF_PORT_STORES_UNALIGNED
    struct __attribute__((packed, may_alias)) event {
        uint32_t head;
        uint16_t rest;
    };
    ((volatile struct event *)at)->rest = (uint8_t)(operand >> 8);
    ((volatile struct event *)at)->head = tag | ticks << 8 | operand << 24;
#else
    volatile uint8_t *to = at;
    if (size > FWPROF_EVENT_BYTES) {
        to[5] = FWPROF_TAG_END;
        to[4] = (uint8_t)(operand >> 8);
    }
    to[3] = (uint8_t)operand;
    to[1] = (uint8_t)ticks;
    to[2] = (uint8_t)(ticks >> 8);
    to[0] = (uint8_t)tag;
#endif
    return at + size;
}

#endif

#endif
