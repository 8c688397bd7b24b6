/*
 * A small pre-emptive scheduler for any Cortex-M. Tasks take turns on the process stack, each for
 * its own number of ticks, and must leave the FPU alone. It owns SysTick and PendSV, so a profiler
 * needs another timer.
 */
#ifndef SCHEDULER_H
#define SCHEDULER_H

#include "fwprof.h"

struct task {
    uint32_t saved[10]; /* r4 to r11, PSP and EXC_RETURN, while it does not run. */
    struct fwprof_task profiled;
    struct task *next;
    unsigned slice;
    volatile bool ended;
};

extern volatile uint32_t scheduler_ticks;

/* Before scheduler_run. The block and the stack of a task that has ended may be used again. */
void scheduler_create(struct task *task, const char *name, void (*entry)(uint32_t),
                      uint32_t argument, unsigned slice, uint64_t *stack, size_t stack_size);
/* Returns once every task has. */
void scheduler_run(uint32_t tick_hz);
/* Gives up the rest of the slice. */
void scheduler_yield(void);

/* Called at each switch, with null for main. The default is weak, and tells the profiler. */
void scheduler_on_switch(struct task *task);

#endif
