/*
 * A kernel for the two cores of mps2-an521, which keeps its tasks where FreeRTOS SMP does. At each
 * tick, each core takes the task that has waited longest, so all three move between the cores. Each
 * task works in a function of its own, for a millisecond of one core's time in each pass.
 *
 * -DHOOK     tells the runtime of each switch, and makes a span of each pass
 * -DADAPTER  starts the runtime with the adapter for FreeRTOS, and sends its stream by the UART
 * -DTICKS=N  milliseconds to run; with 0 it never ends
 */
#include <stdlib.h>
#include <string.h>

#include "../sampling/work.h"
#include "board_profile.h"

#ifndef TICKS
#define TICKS 300
#endif
#define INTERRUPT_STATE BOARD_REGISTER32(0xe000ed04)
#define PEND_SWITCH 0x10000000u
#define SWITCH_PRIORITY (*(volatile uint8_t *)0xe000ed22)
#define TICK_PRIORITY (*(volatile uint8_t *)(0xe000e400 + BOARD_TIMER0_IRQ))

enum {
    TASKS = 3,
    STACK_WORDS = 256,
    SAVED_WORDS = 16, /* r4 to r11, then an exception frame. */
};

/* In the layout of the StaticTask_t in ../adapters/FreeRTOS.h. */
struct tskTaskControlBlock {
    uint32_t *pxTopOfStack;
    uint32_t lists[10];
    uint32_t uxPriority;
    uint32_t *pxStack;
    char pcTaskName[16];
    uint32_t *pxEndOfStack;
    uint32_t uxTCBNumber;
    uint32_t spare[31];
    struct fwprof_task told;
};

struct tskTaskControlBlock *volatile pxCurrentTCBs[2];
volatile long xSchedulerRunning;

static struct tskTaskControlBlock blocks[TASKS];
static struct tskTaskControlBlock *waiting;
static uint32_t stacks[TASKS][STACK_WORDS] __attribute__((aligned(8)));
static volatile uint32_t ticks;
static volatile bool is_over;

WORK(alpha_work)
WORK(beta_work)
WORK(gamma_work)

#ifdef ADAPTER
static void start_profiler(void)
{
    static uint32_t memory[2][512];
    static struct fwprof_config configs[2];
    configs[board_core()] = (struct fwprof_config){.memory = memory[board_core()],
                                                   .memory_size = sizeof memory[0],
                                                   .timer = &fwprof_systick,
                                                   .clock_hz = BOARD_CPU_HZ,
                                                   .rate_hz = board_core() ? 2000 : 4000,
                                                   .transport = &fwprof_pull,
                                                   .rtos = &fwprof_freertos,
                                                   .late_ticks = BOARD_CPU_HZ / 50000};
    if (fwprof_start(&configs[board_core()]) != FWPROF_OK)
        exit(1);
}

FWPROF_SYSTICK_HANDLER(SysTick_Handler)

/* Core 0 sends for both. */
static void send(void)
{
    uint8_t bytes[100];
    for (size_t size; board_core() == 0 && (size = fwprof_read(bytes, sizeof bytes));)
        board_uart_write(bytes, size);
}

static void stop_profiler(void)
{
    for (enum fwprof_status status = fwprof_stop(); status == FWPROF_ERROR_UNSENT;
         status = fwprof_flush())
        send();
}
#else
#define start_profiler() ((void)0)
#define send() ((void)0)
#define stop_profiler() board_after_main()
#endif

/* A task cannot end a core's profiler, since it may move meanwhile. */
static void finish(void)
{
    static volatile bool second_is_done;
    if (board_core() == 0) {
        while (!second_is_done)
            send();
        stop_profiler();
        send();
        exit(0);
    }
    stop_profiler();
    second_is_done = true;
    for (;;)
        __asm__ volatile("cpsid i\nwfi");
}

#ifndef HOOK
#undef FWPROF_SPAN_BEGIN
#undef FWPROF_SPAN_END
#define FWPROF_SPAN_BEGIN(name)
#define FWPROF_SPAN_END(name)
#endif

#define TASK(name)                              \
    static void name##_task(void)               \
    {                                           \
        for (;;) {                              \
            FWPROF_SPAN_BEGIN(#name " pass");   \
            name##_work(TURNS_PER_MILLISECOND); \
            FWPROF_SPAN_END(#name " pass");     \
        }                                       \
    }

TASK(alpha)
TASK(beta)
TASK(gamma)

static void tell_profiler(struct tskTaskControlBlock *task)
{
#ifdef HOOK
    fwprof_task_switch(&task->told);
#endif
    (void)task;
}

__attribute__((used)) static uint32_t *choose_task(uint32_t *sp)
{
    struct tskTaskControlBlock *volatile *current = &pxCurrentTCBs[board_core()];
    if (is_over)
        finish();
    if (sp) {
        (*current)->pxTopOfStack = sp;
        *current = __atomic_exchange_n(&waiting, *current, __ATOMIC_SEQ_CST);
    }
    tell_profiler(*current);
    return (*current)->pxTopOfStack;
}

/* The process stack pointer is 0 before a core's first task. */
__attribute__((naked)) void PendSV_Handler(void)
{
    __asm__("mrs r0, psp\n cbz r0, 1f\n stmdb r0!, {r4-r11}\n"
            "1: push {r3, lr}\n bl choose_task\n pop {r3, lr}\n"
            "ldmia r0!, {r4-r11}\n msr psp, r0\n orr lr, #4\n bx lr");
}

void BOARD_TIMER0_HANDLER(void)
{
    if (board_core() == 0) {
        ticker_acknowledge();
        send();
        is_over = TICKS && ++ticks >= TICKS;
    }
    INTERRUPT_STATE = PEND_SWITCH;
}

static void create(unsigned index, const char *name, void (*entry)(void))
{
    struct tskTaskControlBlock *task = &blocks[index];
    task->pxStack = stacks[index];
    task->pxEndOfStack = &stacks[index][STACK_WORDS - 1];
    task->pxTopOfStack = &stacks[index][STACK_WORDS - SAVED_WORDS];
    task->pxTopOfStack[SAVED_WORDS - 2] = (uintptr_t)entry & ~1u;
    task->pxTopOfStack[SAVED_WORDS - 1] = 0x01000000; /* Thumb */
    task->uxPriority = 1;
    task->uxTCBNumber = index + 1;
    strcpy(task->pcTaskName, name);
    task->told = (struct fwprof_task){name, stacks[index], sizeof stacks[index]};
}

static void start_core(void)
{
    start_profiler();
    SWITCH_PRIORITY = TICK_PRIORITY = 0xff;
    __asm__ volatile("msr psp, %0" ::"r"(0));
    INTERRUPT_ENABLE = 1u << BOARD_TIMER0_IRQ;
    INTERRUPT_STATE = PEND_SWITCH;
    for (;;)
        continue;
}

int main(void)
{
    create(0, "alpha", alpha_task);
    create(1, "beta", beta_task);
    create(2, "gamma", gamma_task);
    pxCurrentTCBs[0] = &blocks[0];
    pxCurrentTCBs[1] = &blocks[1];
    waiting = &blocks[2];
    xSchedulerRunning = 1;
    board_start_core(start_core);
    ticker_start(1000);
    start_core();
}
