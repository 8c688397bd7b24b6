/* Programs that mislead simple samplers. SCENARIO names the one to run. */
#include <stdio.h>

#include "fwprof.h"
#include "work.h"

#ifndef MILLISECONDS
#define MILLISECONDS 500
#endif
#ifndef CYCLE_TURNS
#define CYCLE_TURNS TURNS_PER_MILLISECOND
#endif

static volatile uint32_t ticks;
static volatile uint32_t turns_in_handler;

void BOARD_TIMER0_HANDLER(void)
{
    ticker_acknowledge();
    ticks++;
    if (turns_in_handler)
        minor(turns_in_handler);
}

/* `minor` takes the first fifth of each millisecond. */
void locked_to_tick(void)
{
    ticker_start(1000);
    for (uint32_t tick = 0; tick < MILLISECONDS; tick++) {
        while (ticks == tick)
            major(100);
        minor(TURNS_PER_MILLISECOND / 5);
    }
}

void busy_handler(void)
{
    turns_in_handler = TURNS_PER_MILLISECOND / 5;
    ticker_start(1000);
    while (ticks < MILLISECONDS)
        major(1000);
}

void masked(void)
{
    for (uint32_t i = 0; i < (uint64_t)MILLISECONDS * TURNS_PER_MILLISECOND / CYCLE_TURNS; i++) {
        __asm__ volatile("cpsid i");
        minor(CYCLE_TURNS * 3 / 10);
        __asm__ volatile("cpsie i");
        major(CYCLE_TURNS * 7 / 10);
    }
}

static void sleep_four_fifths(bool mask)
{
    ticker_start(100);
    for (uint32_t tick = 0; tick < MILLISECONDS / 10; tick++) {
        minor(2 * TURNS_PER_MILLISECOND);
        while (ticks <= tick) {
            if (mask)
                __asm__ volatile("cpsid i\n wfi\n cpsie i");
            else
                __asm__ volatile("wfi");
        }
    }
}

void asleep(void)
{
    sleep_four_fifths(false);
}

void asleep_masked(void)
{
    sleep_four_fifths(true);
}

void flushing_often(void)
{
    for (unsigned i = 0; i < 4 * MILLISECONDS; i++) {
        major(TURNS_PER_MILLISECOND / 4);
        fwprof_flush();
    }
}

/* As a HAL would, part of the way through. */
static void take_systick(uint32_t control)
{
    major(100 * TURNS_PER_MILLISECOND);
    SYSTICK_RELOAD = BOARD_CPU_HZ / 1000 - 1;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = control;
    minor(100 * TURNS_PER_MILLISECOND);
    printf("%s\n", fwprof_status_text(fwprof_stop()));
    printf("reload %u, control %u\n", (unsigned)SYSTICK_RELOAD, (unsigned)SYSTICK_CONTROL & 7);
}

void timer_taken(void)
{
    take_systick(7);
}

void timer_stopped(void)
{
    take_systick(0);
}

void never_interrupted(void)
{
    __asm__ volatile("cpsid i");
    major(10 * TURNS_PER_MILLISECOND);
}

void timed_run(void)
{
    stopwatch_start();
    major(MILLISECONDS * TURNS_PER_MILLISECOND);
    printf("%u\n", (unsigned)stopwatch_ticks());
}

#ifdef OWNS_SYSTICK
static volatile uint32_t own_ticks;

void SysTick_Handler(void)
{
    own_ticks++;
}

void own_tick(void)
{
    SYSTICK_RELOAD = BOARD_CPU_HZ / 1000 - 1;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = 7;
    stopwatch_start();
    while (own_ticks < MILLISECONDS)
        major(100);
    printf("%u\n", (unsigned)stopwatch_ticks());
}
#endif

#ifndef SCENARIO
#define SCENARIO masked
#endif

int main(void)
{
    SCENARIO();
    return 0;
}
