/* What happened at one moment on one core: the stuff of a timeline. */
#ifndef EVENT_TRACE_H
#define EVENT_TRACE_H

#include <stdbool.h>
#include <stdint.h>

/* The numbers are stored in capture files. Each comment says what `id` is. */
enum trace_kind {
    TRACE_SWITCH,          /* The task that runs from now on, or 0 for none. */
    TRACE_INTERRUPT_ENTER, /* The interrupt, as cpu_interrupt_name counts them. */
    TRACE_INTERRUPT_EXIT,  /* The same, or 0 for the innermost. */
    TRACE_SPAN_BEGIN,      /* A label, from sink_add_label. */
    TRACE_SPAN_END,        /* The same. */
    TRACE_VALUE,           /* A label; with `value`. */
    TRACE_MARK,            /* A label. */
    TRACE_READY,           /* The task that can run again. It may be ready already. */
    TRACE_BLOCK,           /* The task that waits, or 0 for the running one; with `block`. */
    TRACE_FUNCTION_ENTER,  /* A stack of one frame, inside the function. */
    TRACE_FUNCTION_EXIT,   /* Nothing: the innermost function of the running task or handler. */
    TRACE_TRIGGER,         /* Nothing: a flight recorder was triggered. */
    /*
     * Nothing: events are missing from now, the last moment that is sure, up to the core's next
     * event. Which task runs is unknown until a switch says so. `value` is how many, or 0.
     */
    TRACE_GAP,
    TRACE_RESET, /* Nothing: a gap in which the target started anew. Time goes on. */
    TRACE_KIND_COUNT,
};

enum {
    TRACE_PROFILER_INTERRUPT = UINT16_MAX - 1, /* The runtime's own sampling timer. */
};

static inline bool trace_is_gap(enum trace_kind kind)
{
    return kind == TRACE_GAP || kind == TRACE_RESET;
}

/* A wait for a mutex is part of a task's activation; any other ends it. Stored in capture files. */
enum block_reason {
    BLOCK_OTHER,
    BLOCK_MUTEX,
    BLOCK_SEMAPHORE,
    BLOCK_QUEUE,
    BLOCK_DELAY,
    BLOCK_NOTIFICATION, /* Or event flags. */
    BLOCK_SUSPENDED,    /* Or deleted. */
    BLOCK_REASON_COUNT,
};

struct blocking {
    enum block_reason reason;
    uint32_t object; /* A label, or 0. */
    uint32_t holder; /* The task that holds the mutex, or 0. */
};

struct trace_event {
    enum trace_kind kind;
    uint32_t id;
    /* On entering or leaving a function or an interrupt, 1 says that its true time is unknown. */
    int64_t value;
    struct blocking block;
};

#endif
