/*
 * Keeps one core's call stack by watching where each block leads, and counts the calls.
 *
 * A trace of blocks shows no registers and no interrupts. So an interrupt is a block that begins
 * where the last instruction could not lead, or at a known handler; and a task switch is a return
 * to where a suspended thread stopped. Where several stopped at one place, it is the kernel's
 * current task, or else the one whose registers were just read back. A stack that cannot be known
 * begins again, marked as cut short.
 */
#ifndef FLOW_CALL_STACK_H
#define FLOW_CALL_STACK_H

#include "cpu/cpu.h"
#include "flow/flow.h"
#include "flow/suspended.h"

struct call_stacks {
    struct thread running;
    /* The interrupt in which a kernel that has no idle task is waiting for work, or 0. */
    uint16_t waiting_in;
    /* Handlers no longer hang below the code that they interrupt. The caller may set it. */
    bool roots_handlers;

    /* How often the thread has changed, and an interrupt has come. Both wrap. */
    uint32_t switches;
    uint32_t interrupts;

    struct sink *sink;
    struct event_stamp stamp;
    const struct cpu *cpu;
    struct flow_kernel kernel;
    struct flow_task current;
    struct map handlers;
    struct suspended suspended;
};

/* Needs an image of a supported CPU. Free it after a failure too. */
enum status call_stacks_start(struct call_stacks *stacks, struct sink *sink, uint8_t core,
                              struct flow_kernel kernel, struct error *err);
void call_stacks_free(struct call_stacks *stacks);

/* The core left one block and began another. */
enum status call_stacks_step(struct call_stacks *stacks, const struct block_exit *from,
                             const struct block_entry *to, struct error *err);
enum status call_stacks_set_task(struct call_stacks *stacks, struct flow_task task,
                                 struct error *err);

#endif
