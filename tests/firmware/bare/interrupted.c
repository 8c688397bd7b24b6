/* Has one interrupt, and a clock for AUTOSTART's events that runs before main. */
#include "fwprof.h"

#define TIMER ((volatile uint32_t *)0x40000000) /* Control, value, reload. */
#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)
#define NVIC_PEND (*(volatile uint32_t *)0xe000e200)

static uint32_t read_timer(void)
{
    if (!TIMER[0]) {
        TIMER[2] = UINT32_MAX;
        TIMER[0] = 1;
    }
    return ~TIMER[1];
}

const struct fwprof_clock my_clock = {.read = read_timer, .hz = 25000000};

static void handler(void)
{
    FWPROF_MARK("served");
}

/* They follow those of startup.c. */
__attribute__((used, section(".vectors"))) static void (*const irqs[])(void) = {handler};

int main(void)
{
    for (volatile unsigned turn = 0; turn < 100000; turn++) {
    }
    NVIC_ENABLE = NVIC_PEND = 1;
    __asm__ volatile("dsb\n isb" ::: "memory");
    return 0;
}
