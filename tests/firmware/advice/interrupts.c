/*
 * Slips that concern interrupts, for Cortex-M and RISC-V: a handler that does too much, or with
 * -DMASKING, a critical section that does. With -DMENDED, the main loop does that work.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"

#define SEPARATE __attribute__((noinline))

#ifdef __riscv
#define TIMER_COMPARE ((volatile uint32_t *)0x02004000)
#define TIMER_INTERRUPT_ENABLE 0x80
#define HANDLER __attribute__((interrupt)) void board_timer_interrupt(void)
#define RAISE() (TIMER_COMPARE[0] = TIMER_COMPARE[1] = 0)
#define ACKNOWLEDGE() (TIMER_COMPARE[1] = UINT32_MAX)
#define ENABLE() __asm__ volatile("csrs mie, %0" : : "r"(TIMER_INTERRUPT_ENABLE))
#define MASK "csrci mstatus, 8"
#define UNMASK "csrsi mstatus, 8"
#else
#define HANDLER void IRQ5_Handler(void)
#define RAISE() (BOARD_REGISTER32(0xe000e200) = 1 << 5)
#define ACKNOWLEDGE()
#define ENABLE() (BOARD_REGISTER32(0xe000e100) = 1 << 5)
#define MASK "cpsid i"
#define UNMASK "cpsie i"
#endif

volatile uint32_t shared, handled;
void *volatile queued;
char message[32];

SEPARATE void filter(uint32_t rounds)
{
    for (uint32_t i = 0; i < rounds; i++)
        shared = shared * 5 + i;
}

#ifdef MASKING
SEPARATE void exit_critical(void)
{
    __asm__ volatile(UNMASK : : : "memory");
}

SEPARATE void update(void)
{
    __asm__ volatile(MASK : : : "memory");
#ifndef MENDED
    filter(3000);
#endif
    exit_critical(); /* long-masking */
#ifdef MENDED
    filter(3000);
#endif
    handled++;
}
#else
HANDLER
{
    ACKNOWLEDGE();
#ifndef MENDED
    filter(3000); /* heavy-interrupt */
    snprintf(message, sizeof message, "%u %u", (unsigned)shared, (unsigned)shared); /* formatting */
    for (int i = 0; i < 30; i++)
        free(queued = malloc(20)); /* heap */
#endif
    handled++;
}

SEPARATE void update(void)
{
    uint32_t before = handled;
    RAISE();
    while (handled == before)
        __asm__ volatile("");
#ifdef MENDED
    filter(3000);
#endif
}
#endif

int main(void)
{
#ifndef MASKING
    ACKNOWLEDGE();
    ENABLE();
#endif
    for (int round = 0; round < 100; round++) {
        update();
        filter(2000);
    }
    return 0;
}
