/*
 * `heavy` works three times as long as `light`, and each raises an interrupt. START says what a
 * task finds in its link register, or that a TRAMPOLINE calls it.
 */
#include "kernel.h"

#ifndef START
#define START 0
#endif
#ifndef TURNS
#define TURNS 3
#endif

static volatile unsigned sink;
static volatile unsigned interrupts;
uintptr_t stacks[TASKS + 1][STACK_WORDS] __attribute__((aligned(16)));

KEEP static void work(unsigned turns)
{
    while (turns-- > 0)
        sink++;
}

KEEP void interrupt_work(void)
{
    work(TURNS);
    interrupts++;
}

KEEP static void heavy_job(void)
{
    work(3 * TURNS);
    port_interrupt();
    sink++;
}

KEEP static void light_job(void)
{
    work(TURNS);
    port_interrupt();
    sink++;
}

KEEP static void heavy_task(void)
{
    for (;;) {
        heavy_job();
        port_yield();
    }
}

KEEP static void light_task(void)
{
    for (;;) {
        light_job();
        port_yield();
    }
}

KEEP static void idle_task(void)
{
    for (;;) {
        work(TURNS);
        port_yield();
    }
}

KEEP void task_exit(void)
{
    for (;;)
        sink = 0;
}

#ifdef TRAMPOLINE
KEEP void TRAMPOLINE(void (*entry)(void))
{
    entry();
    task_exit();
    __builtin_unreachable();
}
#endif

static const struct task tasks[TASKS] = {
    {"heavy", 5, heavy_task, stacks[0]},
    {"light", 4, light_task, stacks[1]},
    {"idle", 0, idle_task, stacks[IDLE]},
};
static uintptr_t saved[TASKS];
static unsigned running = TASKS;

KEEP uintptr_t kernel_switch(uintptr_t sp)
{
    if (running < TASKS)
        saved[running] = sp;
    running = running < IDLE ? running + 1 : 0;
#ifdef WAIT
    /* In place of an idle task, it waits here, in the trap. */
    if (running == IDLE) {
        kernel_set_running(IDLE, 0);
        for (unsigned seen = interrupts; interrupts == seen;)
            WAIT;
        running = 0;
    }
#endif
    kernel_set_running(running, &tasks[running]);
    return saved[running];
}

int main(void)
{
    for (unsigned i = 0; i < TASKS; i++) {
        void (*start)(void) = tasks[i].entry;
#ifdef FILL
        /* All below one word of MARKS keeps the pattern. */
        for (unsigned word = 0; word < ((const unsigned[]){MARKS})[i]; word++)
            stacks[i][word] = FILL;
#endif
#ifdef TRAMPOLINE
        start = (void (*)(void))TRAMPOLINE;
#endif
        saved[i] =
            port_first_frame(stacks[i] + STACK_WORDS, start, tasks[i].entry, (uintptr_t)START);
        kernel_describe(i, &tasks[i]);
    }
    port_start();
}
