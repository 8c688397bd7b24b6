/* The call stack of one thread of execution: a task, a coroutine, or the code from reset. */
#ifndef FLOW_THREAD_H
#define FLOW_THREAD_H

#include "base/vector.h"
#include "flow/code.h"

/* A call or an interrupt that has not yet returned. */
struct activation {
    struct block_exit from;
    uint32_t outer_stack;
    uint16_t outer_interrupt;
    bool is_interrupt;
};

struct thread {
    VECTOR(struct activation) activations;
    uint32_t stack;        /* In the sink's tree: the callers of the running function. */
    uint16_t interrupt;    /* As in a sample's context. */
    uint64_t local_return; /* Of the last call that stayed within its function. */

    uint64_t entry;     /* Its first function; 0 for the code from reset. */
    bool in_trampoline; /* That function calls the task's own through a pointer. */
    bool has_called;
    bool is_scheduler;    /* It runs while the kernel has no task, and is never resumed. */
    uint32_t task;        /* What its instructions are charged to. */
    uint32_t kernel_task; /* Which the kernel takes it for; 0 where unknown. */
    uint32_t displaced;   /* The serial of the thread in whose place it began. */

    /* These two are for a suspended one. */
    uint32_t serial;
    struct block_exit stopped_at;
};

static inline bool exit_is_return(const struct block_exit *from)
{
    return from->kind == EXIT_RETURN || from->kind == EXIT_TRAP_RETURN;
}

/* Whether the innermost of the first `depth` activations is a call that returns there. */
static inline bool thread_returns_to(const struct thread *thread, size_t depth,
                                     const struct block_entry *to)
{
    return depth && thread->activations.items[depth - 1].from.next == to->address &&
           !thread->activations.items[depth - 1].is_interrupt;
}

/* Whether the instruction, run at that depth, can lead there in the ordinary way. */
static inline bool thread_leads_to(const struct thread *thread, size_t depth,
                                   const struct block_exit *from, const struct block_entry *to)
{
    /* An instruction that faulted runs again. */
    if (to->address == from->next || to->address == from->address)
        return true;
    switch (from->kind) {
    case EXIT_CALL:
    case EXIT_JUMP:
        return to->address == from->target;
    case EXIT_CALL_INDIRECT:
        return to->starts_function || to->function == NO_FUNCTION;
    case EXIT_JUMP_INDIRECT:
        return to->starts_function || to->function == from->function ||
               thread_returns_to(thread, depth, to);
    case EXIT_RETURN:
    case EXIT_TRAP_RETURN: /* A kernel may end a call to its scheduler with one. */
        return thread_returns_to(thread, depth, to) || to->address == thread->local_return ||
               to->ends_system_call;
    default:
        return false;
    }
}

static inline void thread_unwind_to(struct thread *thread, size_t depth)
{
    if (depth == thread->activations.count)
        return;
    thread->stack = thread->activations.items[depth].outer_stack;
    thread->interrupt = thread->activations.items[depth].outer_interrupt;
    thread->activations.count = depth;
}

/* From where a thread goes on: an instruction, and the activations that it ran under. */
struct continuation {
    struct block_exit from;
    size_t depth;
};

/*
 * Whether the thread, left by `from`, can go on there: by that instruction, or by one that it was
 * interrupted at, since a handler that switches tasks need never return.
 */
bool thread_find_continuation(const struct thread *thread, const struct block_exit *from,
                              const struct block_entry *to, struct continuation *found);
/* The same for a suspended thread, but not by an indirect call, which leads to any function. */
bool thread_surely_leads_to(const struct thread *thread, const struct block_entry *to);
/* The depth of the innermost interrupt's activation, or 0. There must be some activation. */
size_t thread_innermost_interrupt(const struct thread *thread);
/* A longjmp or a C++ exception goes to the innermost call from that function. False if none is. */
bool thread_unwind_to_function(struct thread *thread, const struct block_entry *to);

#endif
