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
#define RECORDER_END 92
#define RECORDER_CAPTURE 100
#define RECORDER_LAST 116
#define RECORDER_GATE 124
#define RECORDER_KEYS 128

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

/* A stream reaches the flight recorder only through this, and so need not link it. */
struct fwprof_flight {
    /* Whether it records now. If so, it is about to write that many words. */
    bool (*admit)(uint32_t words);
    uint64_t (*poll)(void);
    void (*end_sample)(void);
};

/*
 * A port's assembly may rely on the order of the fields from `end` to `keys`. The shortest
 * instructions reach those before `keys`. Sizes are in words.
 */
struct fwprof_recorder_state {
    uint64_t time; /* When the clock was at `base`. */
    volatile bool in_sample;
    volatile bool draining;
    volatile bool has_lost;  /* Since the running task was last told. */
    volatile uint32_t flags; /* For the next packet. */

    uint32_t base;
    uint32_t mask;
    uint32_t direction; /* 1 or -1. */
    uint32_t (*read)(void);
    uintptr_t fast; /* All ones where a fast path can read the clock as it is. */

    uint32_t *first;
    uint32_t *after; /* The last packet. */
    uint32_t size;
    uint32_t count;
    volatile uint32_t *packet; /* The one that is being written, or else the next. */
    uint32_t *sending;
    uint32_t taken;           /* Of that one. */
    volatile uint32_t closed; /* Counts of packets. */
    volatile uint32_t sent;
    volatile uint32_t lost;
    uint32_t definitions;
    uint32_t since; /* The time of the last packet, or of a trigger. */
    int32_t until_renewal;
    const struct fwprof_flight *flight;

    uint8_t *volatile end; /* An event must begin below it. Null ends the packet. */
    uint32_t multiplier;
    volatile uint32_t *capture;
    const volatile uint32_t *counter;
    uint8_t *volatile limit; /* The same as `end`, where the clock is `fast`; else null. */
    uint32_t step;           /* Negative for a clock that counts down. */
    uint32_t last;           /* The clock at the last event. */
    uint8_t *at;             /* Null where no packet is open. */
    volatile uintptr_t gate; /* Last, since an NMI may interrupt a store of several words. */
    volatile uintptr_t keys[FWPROF_SLOTS];

    uint64_t sample_time;
    uint32_t stamped; /* The upper word of the last sample's time, plus 1. */
    uint32_t renewed; /* When names were last due by the time. */
    volatile uint32_t spare;
    int32_t renewal;

    /* A start clears all the above, and none of these. */
    const void *volatile task; /* As a kernel's adapter last told. */
    fwprof_describer *volatile describe;
    /* Null until the first start, so that firmware which names no events links no more. */
    uint64_t (*record)(uintptr_t key, uint32_t operand, uint32_t code, uintptr_t detail);
};

extern struct fwprof_recorder_state FWPROF_EACH(fwprof_recorder) FWPROF_SYMBOL(fwprof_recorder);
#define fwprof_recorder FWPROF_OWN(fwprof_recorder)

/*
 * Records any event, whatever that takes, or counts it as lost. A mark's or an object's key is its
 * address with every bit inverted. `detail` is a task's describer or an object's name. What the
 * code does not call for is ignored. Gives the ticks since the start, or FWPROF_NO_TIME where this
 * code cannot record.
 */
uint64_t fwprof_recorder_record(uintptr_t key, uint32_t operand, uint32_t code, uintptr_t detail);
/* The same, for the calls that may be made with no events in the configuration. */
void fwprof_record_slowly(uintptr_t key, uint32_t operand, uint32_t code, uintptr_t detail);
/* Ends the packet, so that it can be sent. Only privileged code may, unless the gate is off. */
void fwprof_recorder_close(void);
/* Gives the time, and follows the clock through a silence. */
uint64_t fwprof_recorder_time(void);
/* For the sampler's `task_switched`. */
void fwprof_record_switch(struct fwprof_task *task);

/* With several cores: makes this one's time that of any other that records. */
void fwprof_cores_share_time(struct fwprof_recorder_state *recorder);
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

FWPROF_INLINE uint32_t fwprof_recorder_clock(const struct fwprof_recorder_state *recorder)
{
    if (recorder->read)
        return recorder->read();
    *recorder->capture = 1;
#ifndef FWPROF_EVENTS_IN_ASSEMBLY
    if (!recorder->counter)
        return fwprof_port_clock();
#endif
    return *recorder->counter;
}

/* Whether an eighth of a second has passed since the last packet or a trigger. */
FWPROF_INLINE bool fwprof_recorder_has_waited(uint64_t time)
{
    return (uint32_t)time - fwprof_recorder.since >= fwprof_sampler.time_base >> 3;
}

FWPROF_INLINE unsigned fwprof_home_slot(uintptr_t key, uint32_t code)
{
    uint32_t hash = (uint32_t)key * fwprof_wire_multiplier();
    return (hash >> (32 - FWPROF_SLOT_BITS) ^ code) % FWPROF_SLOTS;
}

FWPROF_INLINE void fwprof_put_half(uint8_t *at, uint32_t value)
{
#ifdef FWPROF_PORT_STORES_UNALIGNED
    typedef uint16_t __attribute__((aligned(1), may_alias)) any_half;
    *(any_half *)at = (uint16_t)value;
#else
    at[0] = (uint8_t)value;
    at[1] = (uint8_t)(value >> 8);
#endif
}

/*
 * Gives the place after it. The tag comes last, and the end is marked first, so that a flight
 * recorder can be read wherever the core stops.
 */
FWPROF_INLINE uint8_t *fwprof_put_event(uint8_t *at, uint32_t tag, uint32_t ticks, unsigned size,
                                        uint32_t operand)
{
    if (size > FWPROF_EVENT_BYTES)
        fwprof_put_half(at + FWPROF_EVENT_BYTES, operand);
    at[size] = FWPROF_TAG_END;
    fwprof_put_half(at + 1, ticks);
    FWPROF_BARRIER();
    at[0] = (uint8_t)tag;
    return at + size;
}

#endif

#endif
