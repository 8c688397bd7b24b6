/*
 * The second SP804. One half runs free, as the clock. The other is set anew for each period, by
 * that clock, so the periods do not drift.
 */
#include "board_profile.h"

#define TIMER_LOAD BOARD_REGISTER32(BOARD_TIMER1_BASE + 0x00)
#define TIMER_CONTROL BOARD_REGISTER32(BOARD_TIMER1_BASE + 0x08)
#define TIMER_CLEAR BOARD_REGISTER32(BOARD_TIMER1_BASE + 0x0c)
#define CLOCK_VALUE BOARD_REGISTER32(BOARD_TIMER1_BASE + 0x24)
#define CLOCK_CONTROL BOARD_REGISTER32(BOARD_TIMER1_BASE + 0x28)
#define VIC_ENABLE BOARD_REGISTER32(BOARD_VIC_BASE + 0x10)

enum {
    WIDE = 0x02,
    INTERRUPT = 0x20,
    PERIODIC = 0x40,
    ENABLE = 0x80
};

/* By the clock, which counts down. */
static uint32_t expiry;

void board_clock_start(void)
{
    CLOCK_CONTROL = ENABLE | WIDE;
}

static void timer_stop(void)
{
    TIMER_CONTROL = PERIODIC | WIDE;
    TIMER_CLEAR = 1;
}

static void timer_set_period(uint32_t ticks)
{
    expiry -= ticks;
    TIMER_LOAD = CLOCK_VALUE - expiry;
}

static void timer_start(uint32_t ticks)
{
    if (!(CLOCK_CONTROL & ENABLE))
        board_clock_start();
    timer_stop();
    expiry = CLOCK_VALUE;
    timer_set_period(ticks);
    VIC_ENABLE = 1u << BOARD_TIMER1_IRQ;
    TIMER_CONTROL = ENABLE | PERIODIC | INTERRUPT | WIDE;
}

static uint32_t timer_acknowledge(void)
{
    TIMER_CLEAR = 1;
    return expiry - CLOCK_VALUE;
}

const struct fwprof_timer board_timer = {
    .start = timer_start,
    .stop = timer_stop,
    .acknowledge = timer_acknowledge,
    .elapsed = timer_acknowledge,
    .set_period = timer_set_period,
};

const struct fwprof_clock board_clock = {
    .counter = &CLOCK_VALUE, .hz = BOARD_TIMER_HZ, .bits = 32, .counts_down = true};
