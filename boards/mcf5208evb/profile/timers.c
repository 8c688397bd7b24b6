/* PIT0 is the timer and PIT1 the clock. Both count down, and go on from all ones after zero. */
#include "board_profile.h"

#define PIT_CONTROL(base) BOARD_REGISTER16((base) + 0)
#define PIT_MODULUS(base) BOARD_REGISTER16((base) + 2)
#define PIT_COUNT(base) BOARD_REGISTER16((base) + 4)
#define TIMER BOARD_TIMER0_BASE
#define CLOCK BOARD_TIMER1_BASE

#define INTERRUPT_MASK BOARD_REGISTER32(BOARD_INTC_BASE + 0x0c)
#define INTERRUPT_LEVEL(source) BOARD_REGISTER8(BOARD_INTC_BASE + 0x40 + (source))

enum {
    ENABLE = 0x01,
    EXPIRED = 0x04,
    INTERRUPT = 0x08,
    MODULUS_SETS_COUNT = 0x10,
    DIVIDE_BY_32 = 0x500,
    MASK_ALL = 1,
    HIGHEST_MASKABLE_LEVEL = 6,
};

static void timer_stop(void)
{
    PIT_CONTROL(TIMER) = DIVIDE_BY_32 | MODULUS_SETS_COUNT | EXPIRED;
}

static void timer_start(uint32_t ticks)
{
    timer_stop();
    INTERRUPT_LEVEL(BOARD_TIMER0_IRQ) = HIGHEST_MASKABLE_LEVEL;
    INTERRUPT_MASK &= ~(1u << BOARD_TIMER0_IRQ | MASK_ALL);
    PIT_CONTROL(TIMER) = DIVIDE_BY_32 | MODULUS_SETS_COUNT | INTERRUPT | ENABLE;
    PIT_MODULUS(TIMER) = (uint16_t)ticks;
}

/* Writing the modulus, which always follows, clears the interrupt. */
static uint32_t timer_acknowledge(void)
{
    return (uint16_t)~PIT_COUNT(TIMER);
}

static void timer_set_period(uint32_t ticks)
{
    PIT_MODULUS(TIMER) = (uint16_t)(PIT_COUNT(TIMER) + ticks);
}

const struct fwprof_timer board_timer = {
    .start = timer_start,
    .stop = timer_stop,
    .acknowledge = timer_acknowledge,
    .elapsed = timer_acknowledge,
    .set_period = timer_set_period,
    .max_period = UINT16_MAX,
};

void board_clock_start(void)
{
    PIT_CONTROL(CLOCK) = DIVIDE_BY_32 | ENABLE;
}

static uint32_t read_clock(void)
{
    return PIT_COUNT(CLOCK);
}

const struct fwprof_clock board_clock = {
    .read = read_clock, .hz = BOARD_TIMER_HZ, .bits = 16, .counts_down = true};
