/*
 * The parts that a configuration may name. The core reaches them only through these tables, so
 * that a part which is not named is not linked.
 */
#ifndef FWPROF_FEATURES_H
#define FWPROF_FEATURES_H

#include "port.h"

/* One expiry of the timer. */
struct fwprof_event {
    uintptr_t pc;
    uint32_t context; /* A context word of the wire format; FWPROF_CONTEXT_LATE may be set. */
    uint32_t count;   /* Above 1 where it came so late that further periods had passed. */
    const void *frame;
};

struct fwprof_transport {
    /* Takes what it needs of the words, and gives the rest to fwprof_ring_open. */
    enum fwprof_status (*open)(uint32_t *memory, size_t words);
    /* In the interrupt: whether to record the event. Null records all that fit. */
    bool (*admit)(const struct fwprof_event *event);
    /* Optional. In the interrupt, before that, while the timer stands. True if it sent any. */
    bool (*drain)(void);
    /* Optional. For fwprof_flush; samples still come, but `drain` is not called meanwhile. */
    void (*flush)(void);
};

struct fwprof_stacks {
    /*
     * Sets the sampler's `reserve`, takes words from the end of the memory, and gives the number
     * that are left, or 0 if they are too few. The ring must end where those do.
     */
    size_t (*open)(uint32_t *memory, size_t words);
    /* Always stores the sample, with as much of the stack as there is room for. */
    void (*record)(const struct fwprof_event *event);
};

/* For `interrupt`: the sample is only being timed, and must not be stored. */
#define FWPROF_DRY_RUN 0x8000u

/* How to learn the running task. All are called in the interrupt; core/tasks.h has their parts. */
struct fwprof_rtos {
    /* Sets fwprof_current_task, names it if need be, and gives its bits of a context word. */
    uint32_t (*find_task)(const struct fwprof_event *event);
    /* Stores a sample that was on time and has room, or leaves it to fwprof_sample_slowly. */
    void (*sample)(uintptr_t pc, unsigned interrupt);
    /* Stores a slow sample that has no stack. */
    void (*record)(const struct fwprof_event *event);
};

enum fwprof_status fwprof_share_memory(uint32_t *memory, size_t words);

struct fwprof_tables {
    /* Always fwprof_share_memory, which calls `start`. */
    enum fwprof_status (*open)(uint32_t *memory, size_t words);
    /*
     * Before the timer runs. The memory is aligned for any pointer; it is the whole block unless
     * there is a transport. `period` is the mean in ticks of `clock_hz`, or 0 with no timer.
     */
    enum fwprof_status (*start)(const struct fwprof_config *config, void *memory, size_t size,
                                uint32_t period);
    void (*stop)(void);
    /* Optional. Takes every sample, in place of the stream. */
    void (*sample)(const struct fwprof_event *event);
    /* Optional. */
    void (*task_switch)(struct fwprof_task *task);
    /* From the stream's one reader, after a flush: a snapshot is about to be read. */
    void (*rewind)(void);
    /* The next frame's payload, given room for 13 words or more; 0 ends the snapshot. */
    size_t (*read)(uint32_t *words, size_t room);
};

struct fwprof_slow_sample;

struct fwprof_events {
    /* Takes what it needs of the words, and opens the tables or the transport on the rest. */
    enum fwprof_status (*open)(uint32_t *memory, size_t words);
    void (*start)(void);
    /* Before a flush, also that of a stop. False if that has preempted an event in the encoder. */
    bool (*flush)(void);
    uint64_t (*poll)(void);
    /* In the timer's interrupt. It calls `record`, which stamps any sample that it stores. */
    void (*take_sample)(struct fwprof_slow_sample *sample,
                        void (*record)(struct fwprof_slow_sample *sample));
    void (*stamp_sample)(void);
    void (*forget)(const void *handle);
};

/*
 * For a transport that writes from inside the interrupt, which stops the program meanwhile. Its
 * table is {its own open, 0, fwprof_blocking_drain, fwprof_blocking_flush}, and its open ends with
 * fwprof_blocking_open.
 */
enum fwprof_status fwprof_blocking_open(uint32_t *memory, size_t words,
                                        void (*write)(const void *data, size_t size));
bool fwprof_blocking_drain(void);
void fwprof_blocking_flush(void);

#endif
