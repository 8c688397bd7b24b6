/*
 * The sampler's state, and its ring of records. The timer's interrupt is the ring's only writer
 * and the encoder its only reader, so neither masks interrupts: an NMI may land anywhere.
 */
#ifndef FWPROF_SAMPLER_H
#define FWPROF_SAMPLER_H

#include "../include/fwprof_wire.h"
#include "features.h"

enum fwprof_state {
    FWPROF_IDLE,
    FWPROF_RUNNING,
    FWPROF_STOPPED,
};

/*
 * A port's assembly may rely on the order of the fields up to `timer`. The narrow ones come first,
 * where the shortest instructions reach them.
 */
struct fwprof_sampler_state {
    volatile uint8_t state;
    volatile bool busy; /* fwprof_flush is in the encoder, or fwprof_start in the timer. */
    volatile bool flush_wanted;
    volatile bool timer_lost;
    volatile bool nothing_new; /* No sample or header since it resumed; a stop need send none. */
    uint8_t downsampling;      /* The step in force at the head. */
    uint8_t batch;      /* Words between code words; it starts low, to check short runs well. */
    uint8_t flush_step; /* The encoder's, as are the next two. */
    uint8_t sent_downsampling; /* The step in force at `next`. */
    bool stored_in_c;          /* By fwprof_sample, so that no fast handler is in use. */
    uint16_t record_left;      /* Words of a record that the last frame cut. */
    uint16_t least_latency;
    uint16_t unchecked; /* Words from the last code word up to `counted`. */

    /* A period is base + span * seed / 2^32, and each one multiplies the seed. */
    uint32_t seed;
    uint32_t multiplier;
    uint32_t span;
    uint32_t base;
    /*
     * A fast path may append a plain sample while `head` is below `limit`, or call `sample_task`
     * while it is below `task_limit`. All else goes to fwprof_sample_slowly.
     */
    uint32_t *volatile head;
    uint32_t *volatile limit;
    uint32_t port_word;
    uint32_t on_time; /* 256 times the least lateness, in ticks, that a fast path must pass on. */
    uint32_t *task_limit;
    void (*sample_task)(uintptr_t pc, unsigned interrupt);
    const struct fwprof_timer *timer;

    const struct fwprof_config *volatile config;
    uint32_t *start;
    uint32_t *end;
    uint32_t *volatile tail; /* The writer stays a word short of it. */
    uint32_t *counted;
    uint32_t reserve; /* The most words that one sample can need. */
    uint32_t mark;    /* With so many words in use, the transport must have its say. */
    uint32_t overflowed;
    uint32_t paused; /* Ticks for which the timer has stood, since the host was last told. */

#ifdef FWPROF_SEVERAL_CORES
    uint32_t started_after;    /* In milliseconds, since the first core did. */
    volatile uint32_t periods; /* That have passed since. */
    uint32_t part_period;      /* In ticks. */
#endif

    uint32_t *next; /* For the encoder. The transport gives the words before it back, as `tail`. */
    uint32_t sequence;
    uint32_t sent;      /* Samples begun, less `record_left`. */
    uintptr_t boundary; /* In the frame, just past the last record of more than a word. */

    const struct fwprof_transport *transport;
    const struct fwprof_events *events;
    uint32_t time_base; /* For the header: the events' ticks in a second, or else the first seed. */
    /* For a transport: fwprof_encode, or the same with the frames of events. */
    size_t (*encode)(uint32_t *frame, size_t room, size_t record_room, uint32_t least);
    /* With tables: the next payload of their snapshot, or 0 at its end. */
    size_t (*encode_tables)(uint32_t *payload, size_t room);
    void (*volatile task_switched)(struct fwprof_task *task); /* For the tables, or for events. */
    uint32_t header_flags; /* Those of the stacks and the events. */
    uint32_t until_whole;  /* Stacks, before one that depends on no earlier one. */
    uint32_t skipped;
    uint32_t worthwhile; /* With downsampling: an eighth of a second's words, or half of `mark`. */

    /* A new run clears all the above but the seed, and none of these. */
    uint32_t runs;
    /* Set by the first fwprof_task_switch, which may come before the start. */
    const struct fwprof_rtos *volatile scheduler;
};

extern struct fwprof_sampler_state FWPROF_EACH(fwprof_sampler) FWPROF_SYMBOL(fwprof_sampler);
#define fwprof_sampler FWPROF_OWN(fwprof_sampler)
/* In a slow sample, the running task. */
extern struct fwprof_task *volatile FWPROF_EACH(fwprof_current_task)
    FWPROF_SYMBOL(fwprof_current_task);
#define fwprof_current_task FWPROF_OWN(fwprof_current_task)

#ifdef FWPROF_SEVERAL_CORES
/* Before a start: whether this core may have that configuration. */
bool fwprof_cores_allow(const struct fwprof_config *config);
/* As a run begins, notes how long the other cores' have lasted. */
void fwprof_cores_join(void);
/* After a slow sample that stood for `count` periods, and stopped the timer for `ticks`. */
void fwprof_cores_count_time(uint32_t count, uint32_t ticks);
#endif

/* For `elapsed`: the sample was on time, and the next period is set already. */
#define FWPROF_REARMED UINT32_MAX

/* The rest of fwprof_sample, after the timer has been acknowledged. It starts the timer afresh. */
void fwprof_sample_slowly(uintptr_t pc, unsigned interrupt, const void *frame, uint32_t elapsed);
/* Stores a sample that has no stack, in a ring that has room. */
void fwprof_record_pc(const struct fwprof_event *event);
/* Draws a period. */
uint32_t fwprof_next_period(void);
/* Asks the timer whether it still runs, where that is safe, and gives the opposite. */
bool fwprof_timer_is_lost(void);

#ifdef FWPROF_PORT_DIVIDES
#define fwprof_divide(dividend, divisor) ((dividend) / (divisor))
#else
uint32_t fwprof_divide(uint32_t dividend, uint32_t divisor);
#endif

/* Makes the ring, and sets `mark` to the words that samples may fill. */
enum fwprof_status fwprof_ring_open(uint32_t *memory, size_t words);
/* The words from `from` up to the head. */
uint32_t fwprof_ring_count(const uint32_t *from);
/* Stores a word, and gives the next place. The reader sees nothing until `head` is set. */
uint32_t *fwprof_ring_put(uint32_t *at, uint32_t word);

/* For transports that cannot wait for the wire: `open` halves `mark`, and `admit` is their own. */
void fwprof_downsampling_open(void);
bool fwprof_downsampling_admit(const struct fwprof_event *event);

FWPROF_INLINE uint32_t fwprof_ring_free(void)
{
    return (uint32_t)(fwprof_sampler.end - fwprof_sampler.start) - 1 -
           fwprof_ring_count(fwprof_sampler.tail);
}

FWPROF_INLINE void fwprof_ring_publish(uint32_t *head)
{
    FWPROF_BARRIER();
    fwprof_sampler.head = head;
}

/* In two steps, because one shift by 32 is undefined where addresses have 32 bits. */
FWPROF_INLINE uint32_t fwprof_high_word(uintptr_t address)
{
    return (uint32_t)(address >> 16 >> 16);
}

/* The aligned word that holds the byte of code at `address`. */
FWPROF_INLINE uint32_t fwprof_code_word(uintptr_t address)
{
    return *(const volatile uint32_t *)(address & ~(uintptr_t)3);
}

#endif
