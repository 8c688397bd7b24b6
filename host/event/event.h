/* What a sink gives its consumers. */
#ifndef EVENT_EVENT_H
#define EVENT_EVENT_H

#include "base/error.h"
#include "base/numbers.h"
#include "event/trace.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* When and where an event happened. All zeros is on core 0, at no known time. */
struct event_stamp {
    double time; /* Seconds from the start of the capture, on the target's clock if it has one. */
    bool has_time;
    uint8_t core;
};

/* Seconds over which a source may sum its samples; and exact counts, beside trace events. */
#define USUAL_TIME_RESOLUTION 10e-3
#define TRACED_TIME_RESOLUTION 250e-6

/* For what was summed before it reached the host, such as a histogram. */
#define UNSTAMPED ((struct event_stamp){0})

enum sample_flag {
    SAMPLE_ASLEEP = 1,      /* Charged to [sleep], below its stack. */
    SAMPLE_MASKED = 2,      /* Came late. Charged to [masked], below the code that unmasked. */
    SAMPLE_CAUSE_SHIFT = 2, /* Of the two bits that hold a late sample's cause. */
};

enum late_cause {
    LATE_UNEXPLAINED,
    LATE_BY_MASKING,  /* Its code has just unmasked all interrupts. */
    LATE_BY_PRIORITY, /* Its code has just lowered a priority mask. */
    LATE_BY_HANDLER,  /* Its code unmasks nothing, and so is not to blame. */
    LATE_CAUSE_COUNT,
};

/* All zeros is ordinary code on core 0, in no known task. */
struct sample_context {
    uint32_t task;      /* From sink_add_task, or 0.*/
    uint16_t interrupt; /* As cpu_interrupt_name counts them; 0 outside handlers. */
    uint8_t core;
    uint8_t flags;
};

struct sample {
    uint64_t weight;
    uint32_t stack;
    struct sample_context context;
    float longest_delay; /* Of a late one, in seconds; 0 where unknown. */
};

static inline enum late_cause sample_late_cause(const struct sample *sample)
{
    return (enum late_cause)(sample->context.flags >> SAMPLE_CAUSE_SHIFT & (LATE_CAUSE_COUNT - 1));
}

/* Whether a late sample's stack is that of the code that masked. */
static inline bool sample_is_at_unmasking(const struct sample *sample)
{
    enum late_cause cause = sample_late_cause(sample);
    return cause == LATE_BY_MASKING || cause == LATE_BY_PRIORITY;
}

/* Whether its stack is to blame for its time, if only as the caller of [sleep] or [masked]. */
static inline bool sample_blames_stack(const struct sample *sample)
{
    unsigned kind = sample->context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED);
    return kind != SAMPLE_MASKED || sample_is_at_unmasking(sample);
}

/*
 * Where calls were timed, the source also sends each one's self time as a sample at the callee,
 * so that every view works on it. All three times are net of the hooks' overhead.
 */
struct call {
    uint64_t site;   /* Inside the caller: the return address minus 1. 0 where there is none. */
    uint64_t callee; /* Inside the callee; best, its entry. */
    uint64_t count;
    uint64_t self;
    uint64_t total; /* With callees, counting recursion once. */
    uint64_t longest;
    uint32_t flags;
};

enum call_flag {
    CALL_TOO_SHORT = 1, /* Its time is small beside the hooks' own, and so is doubtful. */
};

/* Adds one call's figures to another's. Sums saturate. */
static inline void call_add(struct call *sum, const struct call *call)
{
    sum->count = saturating_add(sum->count, call->count);
    sum->self = saturating_add(sum->self, call->self);
    sum->total = saturating_add(sum->total, call->total);
    sum->longest = call->longest > sum->longest ? call->longest : sum->longest;
    sum->flags |= call->flags;
}

enum loss_kind {
    LOSS_SAMPLES,       /* Taken, and dropped on the target or on the way. */
    LOSS_CALLS,         /* Made, and not counted. */
    LOSS_GAPS,          /* Losses of unknown size. */
    LOSS_INVALID_READS, /* Reads of the PC that gave no address, and so no sample. */
    LOSS_KIND_COUNT,
};

struct loss {
    enum loss_kind kind;
    uint64_t count;
};

struct event {
    enum event_kind {
        EVENT_SAMPLE,
        EVENT_CALL,
        EVENT_LOSS,
        EVENT_TRACE,
    } kind;
    struct event_stamp stamp;
    union {
        struct sample sample;
        struct call call;
        struct loss loss;
        struct trace_event trace;
    };
};

/* Takes every event of a sink, in order, and passes over the kinds that it has no use for. */
struct event_consumer {
    void *context;
    enum status (*take)(void *context, const struct event *event, struct error *err);
};

/* A vector of names, by task number. Entry 0 stands for no task. */
struct task_names {
    const char **items;
    size_t count;
    size_t capacity;
};

#endif
