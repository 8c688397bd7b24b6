/*
 * A stand-in kernel. It is cooperative: tasks switch by a trap, in turn. -DLIKE_name gives it the
 * variables and structures by which a debugger knows that kernel.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include <stdint.h>

#define KEEP __attribute__((noipa))

enum {
    TASKS = 3,
    IDLE = TASKS - 1,
    STACK_WORDS = 256,
};

struct task {
    const char *name;
    int priority;
    void (*entry)(void);
    uintptr_t *stack;
};

/* In likeness.c. A null task is none. */
void kernel_describe(unsigned index, const struct task *task);
void kernel_set_running(unsigned index, const struct task *task);

/* In the CPU's file. The first gives the saved SP of a task that is yet to run. */
uintptr_t port_first_frame(uintptr_t *top, void (*start)(void), void (*argument)(void),
                           uintptr_t link);
void port_start(void) __attribute__((noreturn));
void port_yield(void);

/* For the trap's handler: takes the saved SP of the task that stops, and gives the next one's. */
uintptr_t kernel_switch(uintptr_t sp);
/* For an interrupt's handler. */
void interrupt_work(void);
void port_interrupt(void);

#endif
