/*
 * Two cores of the simulated chip, each with shares of 60%, 30% and 10% in functions of its own.
 * They wait for each other after every round, which takes no time unless one is held up.
 *
 * -DAPART  neither waits
 * -DSLEEP  nor here, where the second core sleeps for 80% of the time
 * -DFWPROF_CORES=2  each samples itself, into RTT
 */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CORE REGISTER(0xd0000000)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)

#define WORK(name, turns)                                                               \
    __attribute__((noipa)) static void name(void)                                       \
    {                                                                                   \
        uint32_t left = turns;                                                          \
        __asm__ volatile(".syntax unified\n1: subs %0, #1\nbne 1b" : "+l"(left)::"cc"); \
    }

WORK(first_sixty, 1498)
WORK(first_thirty, 748)
WORK(first_ten, 248)
WORK(second_sixty, 1498)
WORK(second_thirty, 748)
WORK(second_ten, 248)

enum {
    SLEEP_PERIOD = 25013
};

/* The simulated RAM begins as zeros. A test sets the last, for the second core to stop. */
volatile uint32_t rounds[2];
volatile uint32_t second_breaks;
extern uint32_t stack_top[];

void reset_handler(void);

__attribute__((noipa)) static void wait_for_other(unsigned core)
{
    rounds[core]++;
#if !defined(SLEEP) && !defined(APART)
    while (rounds[!core] < rounds[core])
        continue;
#endif
}

__attribute__((noipa, noreturn)) static void first(void)
{
    for (;;) {
        first_sixty();
        first_thirty();
        first_ten();
        wait_for_other(0);
    }
}

__attribute__((noipa, noreturn)) static void second(void)
{
#ifdef SLEEP
    SYSTICK_RELOAD = SLEEP_PERIOD - 1;
    SYSTICK_CONTROL = 7;
#endif
    for (;;) {
        second_ten();
        second_thirty();
        second_sixty();
        wait_for_other(1);
        if (second_breaks)
            __asm__ volatile("bkpt 1");
#ifdef SLEEP
        __asm__ volatile("wfi");
#endif
    }
}

#ifdef FWPROF_CORES
#include "fwprof.h"

#define tick_handler fwprof_systick_handler

unsigned fwprof_core_id(void)
{
    return CORE;
}

static void start_profiler(void)
{
    static uint32_t memory[2][256];
#define CONFIG(core)                                                                  \
    {                                                                                 \
        memory[core], sizeof memory[core], &fwprof_systick, 1000000, 500, &fwprof_rtt \
    }
    static const struct fwprof_config configs[] = {CONFIG(0), CONFIG(1)};
    fwprof_start(&configs[CORE]);
}
#else
#define start_profiler() ((void)0)

static void tick_handler(void)
{
}
#endif

void reset_handler(void)
{
    start_profiler();
    if (CORE)
        second();
    first();
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[15])(void);
} vectors = {stack_top, {reset_handler, [14] = tick_handler}};
