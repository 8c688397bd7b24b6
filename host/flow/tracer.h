/*
 * Turns the changes of a call stack into trace events. It compares each stack with the last one
 * that it told of, so it need not know why the stack changed.
 */
#ifndef FLOW_TRACER_H
#define FLOW_TRACER_H

#include "flow/call_stack.h"

/* A function, or where `interrupt` is set, the start of a handler. */
struct traced_frame {
    uint64_t function;
    uint16_t interrupt;
};

struct traced_stack {
    struct traced_frame *items;
    size_t count;
    size_t capacity;
};

/* One for each core. */
struct traced_core {
    struct traced_stack no_task;
    struct traced_stack handlers;
    /* As they were at the last step. */
    bool has_begun;
    uint32_t task;
    uint16_t waiting_in;
    uint32_t switches;
    uint32_t interrupts;
    size_t depth;
    uint64_t function;
};

/* Set `sink`, and zero the rest. */
struct tracer {
    struct sink *sink;
    VECTOR(struct traced_stack) tasks;
    struct traced_stack wanted;
};

/* Whether another task or interrupt runs, or another thread, than at the last step. */
static inline bool tracer_context_changed(const struct traced_core *core,
                                          const struct call_stacks *stacks)
{
    return core->task != stacks->running.task || core->waiting_in != stacks->waiting_in ||
           core->switches != stacks->switches || core->interrupts != stacks->interrupts ||
           (core->handlers.count && !stacks->running.interrupt);
}

/* Call it after each call_stacks_step. */
enum status tracer_step(struct tracer *tracer, struct traced_core *core,
                        const struct call_stacks *stacks, const struct block_entry *to,
                        struct event_stamp stamp, struct error *err);
void tracer_free(struct tracer *tracer);
void traced_core_free(struct traced_core *core);

#endif
