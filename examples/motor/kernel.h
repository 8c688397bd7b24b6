/*
 * A small preemptive kernel for Cortex-M3 and above. The most urgent task that is ready runs.
 * Each line of kernel.c that names fwprof is all that a kernel needs to get a timeline.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include "fwprof.h"

#define TICK_HZ 500
/* For the NVIC: the most urgent priority of an interrupt that calls the kernel. */
#define KERNEL_PRIORITY 0x80u

struct task {
    uint32_t *saved_sp;
    struct fwprof_task profiled;
    struct task *next;
    const void *waits_for; /* Null while it is ready. */
    uint32_t wake_tick;
    uint64_t stack[256];
};

/* It lends no priority to its holder. */
struct mutex {
    struct task *holder;
};

struct semaphore {
    unsigned count;
};

extern volatile uint32_t kernel_ticks;

/* Before kernel_start. Each task has a priority of its own, from 1 up, and never returns. */
void task_create(struct task *task, const char *name, int16_t priority, void (*entry)(void));
__attribute__((noreturn)) void kernel_start(void);

void sleep_until(uint32_t tick);
void mutex_lock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);
void semaphore_take(struct semaphore *semaphore);
/* Also from an interrupt. */
void semaphore_give(struct semaphore *semaphore);

/* They do not nest. */
static inline void interrupts_off(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
}

static inline void interrupts_on(void)
{
    __asm__ volatile("cpsie i\n isb" ::: "memory");
}

#endif
