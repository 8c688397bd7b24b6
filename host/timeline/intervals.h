/* Pairs a capture's trace events into stretches of time. Every view of events starts here. */
#ifndef TIMELINE_INTERVALS_H
#define TIMELINE_INTERVALS_H

#include "profile/file/replay.h"

/* Each comment says what `id` is. */
enum interval_kind {
    INTERVAL_RUN,     /* The task, while it was a core's current one, interrupts included. */
    INTERVAL_READY,   /* The task, while it waited for a core. */
    INTERVAL_BLOCKED, /* The task, while it waited for `block`. */
    /*
     * The task, from becoming ready until it next waited for anything but a mutex. Where the kernel
     * does not say when tasks wait, it ends with each run.
     */
    INTERVAL_ACTIVATION,
    INTERVAL_INTERRUPT, /* The interrupt. */
    INTERVAL_SPAN,      /* Its label. */
    INTERVAL_FUNCTION,  /* A stack of one frame, in the function. */
    INTERVAL_GAP,       /* 1 for a reset, else 0. */
    INTERVAL_BUSY,      /* Nothing: `task` or `interrupt` alone ran, between two events. */
    INTERVAL_KIND_COUNT,
};

/* An interval that has begun. */
struct opening {
    double begin;
    double cpu; /* Its thread's, then. */
    uint32_t id;
    bool cut;
};

struct interval {
    enum interval_kind kind;
    uint32_t id;
    double begin;
    double end;
    double cpu; /* Without interrupts and other tasks; negative where unknown. */
    /* Where it began: in a task (0 for none), or else in an interrupt. */
    uint32_t task;
    uint16_t interrupt;
    uint8_t core;
    /* It began earlier or ended later, out of sight, so its length is no duration. */
    bool cut;
    bool lost_end;  /* Of a cut interrupt: its beginning was seen. */
    bool woken;     /* A ready task that had been waiting, and was not just preempted. */
    bool straddles; /* A span that does not nest within the other spans of its task or handler. */
    uint32_t depth; /* How many interrupts, or spans or functions of its task, lay around it. */
    struct blocking block; /* Also of an activation: the wait that came before it. */
    /* Of a busy one: the `depth` functions that it ran in, the outermost first. Not to be kept. */
    const struct opening *calls;
};

/* Each function may end the replay early, and well, with STATUS_END. */
struct interval_consumer {
    void *context;
    unsigned kinds; /* A bit for each that it wants. */
    /* Intervals come as they end. */
    enum status (*take)(void *context, const struct interval *interval, struct error *err);
    /* Values, marks and triggers, with the task that ran; 0 in an interrupt. May be null. */
    enum status (*point)(void *context, const struct event *event, uint32_t task,
                         struct error *err);
};

struct span_fault {
    uint64_t count;
    double first_at;
};

/* Of the spans with one label. */
struct span_faults {
    struct span_fault never_ended;
    struct span_fault ended_twice;
};

/* A vector, by label. */
struct span_faults_list {
    struct span_faults *items;
    size_t count;
    size_t capacity;
};

/*
 * Gives what overlaps the range, cut to it, in constant memory. No interval crosses a gap. `faults`
 * may be null; else the caller frees it with vector_free.
 */
enum status intervals_replay(const struct profile *profile, struct time_range range,
                             const struct interval_consumer *consumer,
                             struct span_faults_list *faults, struct error *err);

#endif
