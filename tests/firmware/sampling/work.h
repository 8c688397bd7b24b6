/* Work of a known cost, and a clock that the profiler does not touch. */
#ifndef WORK_H
#define WORK_H

#include "board.h"

#define SYSTICK_CONTROL BOARD_REGISTER32(0xe000e010)
#define SYSTICK_RELOAD BOARD_REGISTER32(0xe000e014)
#define SYSTICK_VALUE BOARD_REGISTER32(0xe000e018)
#define INTERRUPT_ENABLE BOARD_REGISTER32(0xe000e100)
#define INTERRUPT_PEND BOARD_REGISTER32(0xe000e200)

/* A turn is two instructions, which take 64 ns under `fwprof run`. */
#define TURNS_PER_MILLISECOND 15625u

#define WORK(name)                                                                                 \
    __attribute__((noinline, used)) static void name(uint32_t turns)                               \
    {                                                                                              \
        __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b @ " #name : "+l"(turns)::"cc"); \
    }

WORK(major)
WORK(minor)

/* Runs the function, which must not return, on a process stack; unprivileged if `control` is 3. */
static inline void run_on_process_stack(void (*function)(void), uint32_t control)
{
    static uint64_t stack[256];
    __asm__ volatile("msr psp, %0\n msr control, %1\n isb\n blx %2" ::"r"(stack + 256),
                     "r"(control), "r"(function)
                     : "memory");
}

#ifdef BOARD_TIMER0_BASE
#define TIMER0(offset) BOARD_REGISTER32(BOARD_TIMER0_BASE + (offset))

static inline void stopwatch_start(void)
{
    TIMER0(8) = UINT32_MAX;
    TIMER0(0) = 1;
}

static inline uint32_t stopwatch_ticks(void)
{
    return ~TIMER0(4);
}

static inline void ticker_start(uint32_t hz)
{
    TIMER0(8) = BOARD_TIMER_HZ / hz - 1;
    TIMER0(0) = 9;
    INTERRUPT_ENABLE = 1u << BOARD_TIMER0_IRQ;
}

static inline void ticker_acknowledge(void)
{
    TIMER0(12) = 1;
}
#endif

#endif
