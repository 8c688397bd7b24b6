/* The state from which intervals.c, task_states.c and spans.c make intervals. */
#ifndef TIMELINE_TRACKER_H
#define TIMELINE_TRACKER_H

#include "timeline/intervals.h"

enum {
    MAX_NESTED_INTERRUPTS = 32
};

/* What code runs in: a task, a handler, or a core with no task. */
struct thread_state {
    double cpu; /* How long it has run. */
    VECTOR(struct opening) functions;
    uint32_t open_spans;
};

struct task_state {
    struct thread_state thread;
    enum {
        TASK_UNKNOWN,
        TASK_RUNNING,
        TASK_READY,
        TASK_BLOCKED,
    } state;
    struct opening since;
    bool woken;
    bool will_block; /* It still runs, but has said what it waits for. */
    struct blocking block;
    bool is_active;
    struct opening activation;
    struct blocking woken_from;
    uint8_t core;
    bool has_run;
    bool has_moved; /* Between cores. */
};

struct handler_state {
    struct thread_state thread;
    struct opening opening;
};

struct core_state {
    uint8_t number;
    bool is_traced; /* It has had an event, and is in no gap. */
    bool in_gap;
    bool was_reset;
    double last; /* The time of its last event. */
    double end;  /* Nothing is known of it after this; infinite once that has passed. */
    bool knows_task;
    uint32_t task;
    struct thread_state no_task;
    size_t depth;
    struct handler_state handlers[MAX_NESTED_INTERRUPTS];
};

struct open_span {
    struct interval interval; /* With its thread's CPU time at the start. */
    bool overtaken;           /* Its thread has begun another of that label since. */
    bool in_unknown_task;     /* It began after a gap, and before a switch. */
};

struct label_state {
    VECTOR(struct open_span) open;
    double longest;
    bool has_ended;
    bool overlaps; /* Rightly: by recursion, or by ending in another thread. */
    struct span_faults faults;
};

struct tracker {
    const struct profile *profile;
    const struct interval_consumer *consumer;
    struct time_range range;
    bool knows_blocking; /* The kernel says when tasks wait. */
    double now;
    double next_end; /* No core's `end` is earlier. */
    /* The first failure stays, and no interval follows it. */
    enum status status;
    struct error *err;

    VECTOR(struct core_state) cores;
    VECTOR(struct task_state) tasks;
    VECTOR(struct label_state) labels;
    struct map span_history; /* What each thread has done with each label. */
    uint16_t cuts;           /* How often gaps have cut the spans. It wraps. */
};

void tracker_give(struct tracker *tracker, struct interval interval);
void tracker_no_memory(struct tracker *tracker);
/* Ends the functions that a thread is in, as cut. `place` has the thread's task or interrupt. */
void tracker_cut_functions(struct tracker *tracker, struct thread_state *thread,
                           struct interval place);

static inline bool tracker_wants(const struct tracker *tracker, enum interval_kind kind)
{
    return tracker->consumer->kinds >> kind & 1;
}

static inline struct thread_state *tracker_thread(struct tracker *tracker, struct core_state *core)
{
    if (core->depth)
        return &core->handlers[core->depth - 1].thread;
    return core->task ? &tracker->tasks.items[core->task].thread : &core->no_task;
}

/* An interval that begins and ends now, in whatever runs on the core. */
static inline struct interval tracker_place(const struct tracker *tracker,
                                            const struct core_state *core)
{
    return (struct interval){
        .begin = tracker->now,
        .end = tracker->now,
        .cpu = -1,
        .task = core->depth ? 0 : core->task,
        .interrupt = core->depth ? (uint16_t)core->handlers[core->depth - 1].opening.id : 0,
        .core = core->number};
}

/* Whether a gap on that core may have hidden some of the task's events. */
static inline bool task_is_of_core(const struct task_state *task, const struct core_state *core)
{
    return !task->has_run || task->has_moved || task->core == core->number;
}

void task_states_switch(struct tracker *tracker, struct core_state *core, uint32_t number);
void task_states_wake(struct tracker *tracker, uint32_t number);
void task_states_block(struct tracker *tracker, uint32_t number, struct blocking block);
/* Ends all that the core's tasks were in, as cut. */
void task_states_cut(struct tracker *tracker, struct core_state *core);

void spans_begin(struct tracker *tracker, struct core_state *core, uint32_t number);
void spans_end(struct tracker *tracker, struct core_state *core, uint32_t number);
/* The same for its spans. `for_good` is for the end of the capture. */
void spans_cut(struct tracker *tracker, struct core_state *core, bool for_good);

#endif
