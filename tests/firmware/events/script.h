/* Rounds of every kind of event, in an order that tests/support/events.py knows. C and C++. */
#ifndef SCRIPT_H
#define SCRIPT_H

#include "board_profile.h"

#ifndef ROUNDS
#define ROUNDS 600
#endif

static struct fwprof_task tasks[3];
static int bus_lock;
static int mailbox;

__attribute__((noinline)) static void spin(uint32_t steps)
{
    for (volatile uint32_t step = 0; step < steps; step = step + 1)
        continue;
}

static inline void play_round(uint32_t round)
{
    static const char *const names[] = {"control", "a task whose name is too long to be sent",
                                        "idle"};
    static const unsigned interrupts[] = {3, 15, 63, 64, 300};
    struct fwprof_task *task = &tasks[round % 3];
    for (unsigned i = 0; i < 3; i++) {
        tasks[i].name = names[i];
        tasks[i].stack_size = 1024;
        tasks[i].stack = (const void *)((uintptr_t)board_stack_top - tasks[i].stack_size);
        tasks[i].priority = (int16_t)(1 - (int)i);
    }
    tasks[2].is_idle = true;

    fwprof_task_ready(task);
    fwprof_task_switch(task);
    FWPROF_SPAN_BEGIN("pass");
    FWPROF_VALUE("round", round);
    spin(20 * (round % 4));
    fwprof_event_interrupt_enter(interrupts[round % 5]);
    FWPROF_VALUE("wide \xc2\xb5", 1000 - round * round);
    fwprof_event_interrupt_exit();
    if (round % 10 == 0)
        FWPROF_MARK("pass");
    FWPROF_SPAN_END("pass");
    if (round % 3 == 0)
        fwprof_task_block(FWPROF_WAIT_MUTEX, &bus_lock, NULL, &tasks[1]);
    else if (round % 3 == 1)
        fwprof_task_block(FWPROF_WAIT_QUEUE, &mailbox, "mail", NULL);
    else
        fwprof_task_block(FWPROF_WAIT_DELAY, NULL, NULL, NULL);
    spin(200);
}

#endif
