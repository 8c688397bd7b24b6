/*
 * Firmware that never exits: every 10 ms it does two jobs, and then sleeps, or with -DBUSY_WAIT
 * loops. JOB and TICK are the rounds of a two-instruction loop. For Cortex-M.
 */
#include <stdint.h>

#include "board.h"

#ifndef JOB
#define JOB 10000
#endif
#ifndef TICK
#define TICK 10
#endif

#define SEPARATE __attribute__((noipa))
#define SYSTICK_CONTROL BOARD_REGISTER32(0xe000e010)
#define SYSTICK_RELOAD BOARD_REGISTER32(0xe000e014)
#define SYSTEM_PRIORITIES BOARD_REGISTER32(0xe000ed20)

static volatile uint32_t ticks;

/* Its loop begins at its first instruction. The handler and both jobs share it. */
__attribute__((naked)) SEPARATE void spin(uint32_t rounds)
{
    __asm__ volatile("1: subs r0, #1\n bne 1b\n bx lr");
}

void SysTick_Handler(void)
{
    spin(TICK);
    ticks++;
}

SEPARATE void job(void)
{
    spin(JOB);
    __asm__ volatile("");
}

SEPARATE void untouched(void)
{
    spin(20000);
    __asm__ volatile("");
}

SEPARATE void wait_for(uint32_t tick)
{
    while (ticks < tick) {
#ifndef BUSY_WAIT
        __asm__ volatile("wfi");
#endif
    }
}

int main(void)
{
    SYSTEM_PRIORITIES = 0xff000000;
    SYSTICK_RELOAD = BOARD_CPU_HZ / 1000 - 1;
    SYSTICK_CONTROL = 7;
    for (uint32_t next = 10;; next += 10) {
        wait_for(next);
        job();
        untouched();
    }
}
