/*
 * Timed calls. Each hook charges the time since the last one, less the hooks' own, to the frame on
 * top of a shadow stack, and to a virtual clock that stands still for the code under an interrupt.
 * All of it happens with interrupts masked. The host and the assembly know these layouts.
 */
#ifndef FWPROF_TIMING_H
#define FWPROF_TIMING_H

#include "tables.h"

#ifndef FWPROF_PORT_STACK_SLACK
#define FWPROF_PORT_STACK_SLACK (2 * sizeof(uintptr_t))
#endif
/* What a port's hooks push before they note the stack pointer. */
#ifndef FWPROF_PORT_HOOK_PUSH
#define FWPROF_PORT_HOOK_PUSH 0
#endif

struct fwprof_times {
    int64_t self;
    int64_t total; /* Of the calls that were not inside another of the same function. */
    int64_t longest;
};

/* A function in one context: a task, an interrupt, or neither. */
struct fwprof_function {
    uintptr_t running; /* One of its frames, as a rule the innermost; or 0. */
    uintptr_t hook;    /* Where its outermost call called the hook from. */
    uintptr_t address;
    uintptr_t context;
};

/*
 * The arc's caller points to the function below on the shadow stack. That is right for inlined
 * calls too, and keeps contexts apart at no cost to the hooks. Of a call that was only counted, it
 * is from fwprof_caller_at.
 */
struct fwprof_pair {
    struct fwprof_function *callee;
    struct fwprof_arc arc;
    struct fwprof_times times;
    struct fwprof_function function; /* A slot of another table, which shares this array. */
};

/* The `sp` of the first frame of an interrupt. The root's is 0. Either sends a hook the slow way.
 */
#define FWPROF_INTERRUPT_FRAME UINTPTR_MAX

/*
 * Frames are linked, so that all tasks draw on one pool: the free ones hang from the top frame of
 * the running task, with their `parent` already set. The other tasks' frames are parked, and
 * `child` lists their top frames.
 */
struct fwprof_call {
    uintptr_t callee;
    uintptr_t site; /* In an interrupt frame: the complement of the interrupted context's number. */
    uintptr_t sp;
    struct fwprof_call *parent;
    int64_t start; /* On the virtual clock; while parked, less the time on it. */
    struct fwprof_function *function;
    uintptr_t outer; /* What `function->running` held before. */
    struct fwprof_times *times;
    struct fwprof_call *child;
    uintptr_t task; /* Its identity. In a parked top frame, as is the next. */
    uintptr_t overflow_depth;
};

struct fwprof_timing {
    uintptr_t header;
    /*
     * `fast_key` ^ `interrupt`, or 0 to keep assembly out. It is first, so that start-up clears it
     * first.
     */
    uintptr_t fast_context;
    const volatile uint32_t *counter;
    uintptr_t step; /* Ticks times this wrap at 2^32, and count up. */
    uintptr_t scale;
    /* The overhead of an interval that ends in each hook, negated; then its upper half. */
    intptr_t enter_bias;
    intptr_t exit_bias;
    intptr_t bias_high;
    struct fwprof_call *top;
    uintptr_t last; /* The clock's last reading. */
    int64_t now;
    uintptr_t stride;
    uintptr_t multiplier;
    uintptr_t probes;
    struct fwprof_pair *pairs;
    uintptr_t slots;
    uintptr_t context;   /* As in a function's slot. */
    uintptr_t interrupt; /* The port's number for that context. */

    /* Counts for the host, which stay at all ones. */
    uintptr_t abandoned;           /* Functions that were left without returning. */
    uintptr_t unreported_switches; /* Signs of a task switch that nobody told of. */
    uintptr_t untimed;             /* Calls that were only counted. */
    uintptr_t max_overflow_depth;  /* The most that `overflow_depth` has been. */
    uintptr_t unprivileged; /* Not 0 once such code has run; from then on calls are only counted. */
    struct fwprof_pair lost; /* Takes the time that belongs to no pair. */

    struct fwprof_call root;
    struct fwprof_call *parked; /* The latest first. */
    uintptr_t task;             /* Its identity, or 0. */
    uintptr_t next_task;        /* Takes over once the handlers have returned. */
    const char *next_name;
    /* While the size is not 0, `next_task` also waits for a hook on this stack. */
    uintptr_t awaited_stack;
    uintptr_t awaited_size;
    uintptr_t fast_key;
    uintptr_t interrupt_depth;
    uintptr_t overflow_depth; /* Calls in progress above a full shadow stack. */
    uint32_t (*read)(void);
    uint32_t mask;
    /* What the C adds to the overhead, before it has read the clock and after it last does. */
    int32_t slow_head;
    int32_t slow_tail;
    bool counts_down;
    bool assembly_may_run;
    bool task_is_new;    /* It had no frames when it took over, and has made none since. */
    bool reading;        /* The user's clock is being read, and may be instrumented itself. */
    bool missed_events;  /* Calls or task switches have gone unseen. */
    bool ever_abandoned; /* Unlike `abandoned`, it outlasts a clear. */
};

/*
 * `sp` is that of the instrumented function, less FWPROF_PORT_HOOK_PUSH, and `hook` is where the
 * hook returns to. The third takes over from assembly that has charged the time already. The
 * fourth is for an interrupt that cannot be masked, and may have come inside a hook.
 */
void fwprof_timed_enter(uintptr_t callee, uintptr_t site, uintptr_t sp, uintptr_t hook);
void fwprof_timed_exit(uintptr_t callee, uintptr_t site, uintptr_t sp, uintptr_t hook);
void fwprof_timed_enter_charged(uintptr_t callee, uintptr_t site, uintptr_t sp, uintptr_t hook);
void fwprof_timed_count(uintptr_t callee, uintptr_t site);

#ifdef FWPROF_TIMED

/* Null unless the tables are timed ones. */
FWPROF_INLINE struct fwprof_timing *fwprof_timing_of(volatile struct fwprof_tables_header *header)
{
    bool timed = header && header->format & FWPROF_TABLES_TIMED;
    return timed ? (struct fwprof_timing *)(uintptr_t)(header + 1) : NULL;
}

/* It stays at all ones. */
FWPROF_INLINE void fwprof_increment(uintptr_t *count)
{
    *count += *count != UINTPTR_MAX;
}

/* A caller that is known only by a return address. It is odd, unlike a pointer to a function's
 * slot. */
FWPROF_INLINE uintptr_t fwprof_caller_at(uintptr_t site)
{
    return site > 2 ? (site - 2) | 1 : FWPROF_NO_CALLER;
}

/* timing.c */
uint32_t fwprof_timing_read(struct fwprof_timing *timing);
void fwprof_timing_switch(struct fwprof_task *task);

/* shadow.c: the shadow stack. */
/* The caller of a frame that lies on `parent`. Null where there is no room. */
struct fwprof_function *fwprof_shadow_caller(struct fwprof_timing *timing,
                                             const struct fwprof_call *parent, uintptr_t site);
/* Gives the frame its function and its pair in the present context, and adds `count` to that. */
void fwprof_shadow_bind(struct fwprof_timing *timing, struct fwprof_call *frame,
                        const struct fwprof_function *caller, uintptr_t count);
void fwprof_shadow_pop(struct fwprof_timing *timing);
void fwprof_shadow_set_context(struct fwprof_timing *timing, uintptr_t number);
/* Parks the running task's frames, and brings back those of another. */
void fwprof_shadow_switch(struct fwprof_timing *timing, uintptr_t task);
/* Ends the calls of any parked task whose stack holds `sp`: that task has been deleted. */
void fwprof_shadow_reclaim(struct fwprof_timing *timing, uintptr_t sp);
/* Ends the call on top of the task that was parked last, if it is of `callee`. */
bool fwprof_shadow_pop_parked(struct fwprof_timing *timing, uintptr_t callee);
/* Ends every call of every task. */
void fwprof_shadow_end_all(struct fwprof_timing *timing);
/* Starts every call afresh in tables that have been emptied. */
void fwprof_shadow_rebind(struct fwprof_timing *timing);

/* For tables.c, which calls them with interrupts masked, whatever kind the tables are. */
void fwprof_timing_pause_changed(volatile struct fwprof_tables_header *header, uintptr_t before,
                                 uintptr_t after);
bool fwprof_timing_may_clear(volatile struct fwprof_tables_header *header);
void fwprof_timing_cleared(volatile struct fwprof_tables_header *header);

#else

#define fwprof_timing_pause_changed(header, before, after) ((void)0)
#define fwprof_timing_may_clear(header) true
#define fwprof_timing_cleared(header) ((void)0)

#endif

#endif
