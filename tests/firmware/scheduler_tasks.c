/*
 * Three tasks share one function 60/30/10 for TICKS ticks. With REUSE, each control block then goes
 * to a new task for as long again. With FOREVER it all repeats. With LIKE_FREERTOS, the current
 * task is published under FreeRTOS's names, and the profiler is told nothing.
 */
#include "scheduler.h"

#include <string.h>

#ifndef TICKS
#define TICKS 1000
#endif
#ifndef TICK_HZ
#define TICK_HZ 1000
#endif
#define TASKS 3

static struct task tasks[TASKS];
static uint64_t stacks[TASKS][64];
static volatile uint32_t sink;

#ifdef LIKE_FREERTOS
static struct tskTaskControlBlock {
    uint32_t lists[LIKE_FREERTOS];
    const void *pxStack;
    char pcTaskName[10];
    unsigned uxTCBNumber;
} blocks[TASKS];
struct tskTaskControlBlock *volatile pxCurrentTCB;

void scheduler_on_switch(struct task *task)
{
    pxCurrentTCB = task ? &blocks[task - tasks] : NULL;
}
#endif

__attribute__((noipa)) static void work(void)
{
    for (unsigned i = 0; i < 50; i++)
        sink += i;
}

#define TASK(name)                                              \
    __attribute__((noipa)) static void name(uint32_t last_tick) \
    {                                                           \
        while (scheduler_ticks < last_tick)                     \
            work();                                             \
    }

TASK(radio_task)
TASK(motor_task)
TASK(logger_task)

static void run(const char *const names[TASKS])
{
    static void (*const entries[TASKS])(uint32_t) = {radio_task, motor_task, logger_task};
    static const unsigned slices[TASKS] = {6, 3, 1};
    for (unsigned i = 0; i < TASKS; i++) {
        scheduler_create(&tasks[i], names[i], entries[i], scheduler_ticks + TICKS, slices[i],
                         stacks[i], sizeof stacks[i]);
#ifdef LIKE_FREERTOS
        static unsigned created;
        blocks[i] = (struct tskTaskControlBlock){.pxStack = stacks[i], .uxTCBNumber = ++created};
        strncpy(blocks[i].pcTaskName, names[i], sizeof blocks[i].pcTaskName - 1);
#endif
    }
    scheduler_run(TICK_HZ);
}

static void run_all(void)
{
    run((const char *const[]){"radio", "motor", "logger"});
#ifdef REUSE
    run((const char *const[]){"update", "display", "shell"});
#endif
}

int main(void)
{
#ifdef FOREVER
    for (;;)
#endif
        run_all();
    return 0;
}
