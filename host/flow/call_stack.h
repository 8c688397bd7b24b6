/*
 * Keeps one core's call stack by watching where each block leads, and counts the calls.
 *
 * A trace of blocks shows no registers and no interrupts. So an interrupt is a block that begins
 * where the last instruction could not lead, or at a known handler; and a task switch is a return
 * to where a suspended stack stopped. Where several stopped at one place, it is the one whose saved
 * registers were just read back. A stack that cannot be known begins again, marked as cut short.
 */
#ifndef FLOW_CALL_STACK_H
#define FLOW_CALL_STACK_H

#include "base/vector.h"
#include "cpu/cpu.h"
#include "event/sink.h"
#include "flow/code.h"

enum {
    CALL_STACKS_RECENT_STORES = 32,
    CALL_STACKS_MAX_SUSPENDED = 1024,
    CALL_STACKS_MAX_DEPTH = 65536,
};

/* A call or an interrupt that has not yet returned. */
struct activation {
    struct block_exit from;
    uint32_t outer_stack;
    uint16_t outer_interrupt;
    bool is_interrupt;
};

/* A thread of execution with a stack of its own: a task, a coroutine, or the code from reset. */
struct thread {
    VECTOR(struct activation) activations;
    uint32_t stack;        /* In the sink's tree: the callers of the running function. */
    uint16_t interrupt;    /* As in a sample's context. */
    uint32_t serial;       /* Given anew at each suspension. */
    uint64_t local_return; /* Of the last call that stayed within its function. */
    struct block_exit stopped_at;
};

struct call_stacks {
    struct sink *sink;
    struct event_stamp stamp;
    const struct cpu *cpu;
    struct map handlers;
    struct thread running;
    VECTOR(struct thread) suspended; /* The oldest first. */
    uint32_t serials;

    uint32_t recent_stores[CALL_STACKS_RECENT_STORES];
    size_t store_count;
    struct map savers; /* From an address to the serial of the thread that was saved there, or 0. */
    uint32_t restored; /* The serial of the thread whose registers were read last, or 0. */
};

/* Needs an image of a supported CPU. Free it after a failure too. */
enum status call_stacks_start(struct call_stacks *stacks, struct sink *sink, uint8_t core,
                              struct error *err);
void call_stacks_free(struct call_stacks *stacks);

/* The core left one block and began another. */
enum status call_stacks_step(struct call_stacks *stacks, const struct block_exit *from,
                             const struct block_entry *to, struct error *err);
/* A watched instruction touched memory. */
enum status call_stacks_store(struct call_stacks *stacks, uint32_t address, struct error *err);
void call_stacks_load(struct call_stacks *stacks, uint32_t address);

#endif
