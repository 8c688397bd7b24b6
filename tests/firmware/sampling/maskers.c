/* Holds the timer up in each way that a Cortex-M can, for a known time. */
#include "work.h"

#ifndef SCENARIO
#define SCENARIO masking
#endif

#define SHPR3 (*(volatile uint32_t *)0xe000ed20)
#define NVIC_IPR ((volatile uint8_t *)0xe000e400)
#define SYSTICK_PRIORITY_SHIFT 24
#define HIGHEST_PRIORITY 0u
#define MIDDLE_PRIORITY 0x80u
#define INTERRUPTS 32

static volatile uint32_t ticks;

__attribute__((noinline)) static void leave_critical(void)
{
    __asm__ volatile("msr basepri, %0" : : "r"(0) : "memory");
}

/* Once, for 3 ms. */
__attribute__((noinline)) static void rare(void)
{
    __asm__ volatile("cpsid i");
    minor(3 * TURNS_PER_MILLISECOND);
    __asm__ volatile("cpsie i");
}

__attribute__((noinline)) static void frequent(void)
{
    __asm__ volatile("cpsid i");
    minor(TURNS_PER_MILLISECOND / 2);
    __asm__ volatile("cpsie i");
}

void masking(void)
{
    for (int round = 0; round < 200; round++) {
        frequent();
        major(2 * TURNS_PER_MILLISECOND);
        if (round == 100)
            rare();
    }
}

void by_priority(void)
{
    SHPR3 = MIDDLE_PRIORITY << SYSTICK_PRIORITY_SHIFT;
    for (int round = 0; round < 200; round++) {
        __asm__ volatile("msr basepri, %0" : : "r"(MIDDLE_PRIORITY) : "memory");
        minor(TURNS_PER_MILLISECOND / 2);
        leave_critical();
        major(2 * TURNS_PER_MILLISECOND);
    }
}

void BOARD_TIMER0_HANDLER(void)
{
    ticker_acknowledge();
    ticks++;
    minor(TURNS_PER_MILLISECOND / 5);
}

void by_handler(void)
{
    ticker_start(1000);
    for (int i = 0; i < INTERRUPTS; i++)
        NVIC_IPR[i] = HIGHEST_PRIORITY;
    while (ticks < 500)
        major(10000);
}

int main(void)
{
    SCENARIO();
    return 0;
}
