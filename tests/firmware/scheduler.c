#include "scheduler.h"

#include "board.h"

#define SYSTICK_CONTROL BOARD_REGISTER32(0xe000e010)
#define SYSTICK_RELOAD BOARD_REGISTER32(0xe000e014)
#define SYSTICK_VALUE BOARD_REGISTER32(0xe000e018)
#define INTERRUPT_STATE BOARD_REGISTER32(0xe000ed04)
#define HANDLER_PRIORITIES BOARD_REGISTER32(0xe000ed20)

#define SYSTICK_ON 7U
#define PEND_SWITCH (1U << 28)
#define BOTH_LOWEST 0xffff0000U
#define RETURN_TO_TASK 0xfffffffdU
#define THUMB_STATE (1U << 24)

enum {
    SAVED_PSP = 8,
    SAVED_EXC_RETURN
};
enum {
    FRAME_R0,
    FRAME_LR = 5,
    FRAME_PC,
    FRAME_XPSR,
    FRAME_WORDS
};

volatile uint32_t scheduler_ticks;

/* Heads the ring, stays on the main stack, and runs only when no other task can. */
static struct task main_task = {.next = &main_task};
struct task *scheduler_current = &main_task;
static unsigned ticks_left;

__attribute__((weak)) void scheduler_on_switch(struct task *task)
{
    fwprof_task_switch(task ? &task->profiled : NULL);
}

void scheduler_yield(void)
{
    INTERRUPT_STATE = PEND_SWITCH;
    __asm volatile("dsb\n isb" ::: "memory");
}

static void task_exit(void)
{
    scheduler_current->ended = true;
    for (;;)
        scheduler_yield();
}

void scheduler_create(struct task *task, const char *name, void (*entry)(uint32_t),
                      uint32_t argument, unsigned slice, uint64_t *stack, size_t stack_size)
{
    uint32_t *frame = (uint32_t *)(stack + stack_size / sizeof *stack) - FRAME_WORDS;
    frame[FRAME_R0] = argument;
    frame[FRAME_LR] = (uintptr_t)task_exit;
    frame[FRAME_PC] = (uintptr_t)entry & ~1U;
    frame[FRAME_XPSR] = THUMB_STATE;
    *task = (struct task){
        .saved = {[SAVED_PSP] = (uintptr_t)frame, [SAVED_EXC_RETURN] = RETURN_TO_TASK},
        .profiled = {name, stack, stack_size},
        .next = main_task.next,
        .slice = slice,
    };
    main_task.next = task;
}

void scheduler_run(uint32_t tick_hz)
{
    HANDLER_PRIORITIES |= BOTH_LOWEST;
    SYSTICK_RELOAD = BOARD_CPU_HZ / tick_hz - 1;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = SYSTICK_ON;
    scheduler_yield();
    SYSTICK_CONTROL = 0;
    main_task.next = &main_task;
}

void SysTick_Handler(void)
{
    scheduler_ticks++;
    if (ticks_left && --ticks_left == 0)
        INTERRUPT_STATE = PEND_SWITCH;
}

__attribute__((used)) struct task *scheduler_choose(void)
{
    struct task *task = scheduler_current;
    do
        task = task->next;
    while ((task->ended || task == &main_task) && task != scheduler_current);
    scheduler_current = task->ended ? &main_task : task;
    ticks_left = scheduler_current->slice;
    scheduler_on_switch(scheduler_current == &main_task ? NULL : scheduler_current);
    return scheduler_current;
}

/* r0 walks through a task's `saved`. Thumb-1 alone, for the M0. */
__attribute__((naked, no_instrument_function)) void PendSV_Handler(void)
{
    __asm volatile(".syntax unified\n"
                   "ldr r0, =scheduler_current\n"
                   "ldr r0, [r0]\n"
                   "stmia r0!, {r4-r7}\n"
                   "mov r1, r8\n mov r2, r9\n mov r3, r10\n"
                   "stmia r0!, {r1-r3}\n"
                   "mov r1, r11\n mrs r2, psp\n mov r3, lr\n"
                   "stmia r0!, {r1-r3}\n"
                   "push {r3, lr}\n"
                   "bl scheduler_choose\n"
                   "pop {r1, r2}\n"
                   "mov lr, r2\n"
                   "adds r0, #16\n"
                   "ldmia r0!, {r1-r3}\n"
                   "mov r8, r1\n mov r9, r2\n mov r10, r3\n"
                   "ldmia r0!, {r1-r3}\n"
                   "subs r0, #40\n"
                   "ldmia r0!, {r4-r7}\n"
                   "mov r11, r1\n msr psp, r2\n mov lr, r3\n"
                   "bx lr\n"
                   ".ltorg");
}
