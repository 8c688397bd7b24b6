/*
 * The CMSDK timer and watchdog. Both count down, and reload with all ones on expiry, so the count
 * tells how late the interrupt is, and adding a period to it does not drift.
 */
#include "board_profile.h"
#include "nvic.h"

#define TIMER_CONTROL BOARD_REGISTER32(BOARD_TIMER1_BASE + 0x0)
#define TIMER_VALUE BOARD_REGISTER32(BOARD_TIMER1_BASE + 0x4)
#define TIMER_RELOAD BOARD_REGISTER32(BOARD_TIMER1_BASE + 0x8)
#define TIMER_CLEAR BOARD_REGISTER32(BOARD_TIMER1_BASE + 0xc)

#define WATCHDOG_LOAD BOARD_REGISTER32(BOARD_WATCHDOG_BASE + 0x000)
#define WATCHDOG_VALUE BOARD_REGISTER32(BOARD_WATCHDOG_BASE + 0x004)
#define WATCHDOG_CONTROL BOARD_REGISTER32(BOARD_WATCHDOG_BASE + 0x008)
#define WATCHDOG_CLEAR BOARD_REGISTER32(BOARD_WATCHDOG_BASE + 0x00c)
#define WATCHDOG_LOCK BOARD_REGISTER32(BOARD_WATCHDOG_BASE + 0xc00)

#define DUAL_TIMER_VALUE BOARD_REGISTER32(BOARD_DUAL_TIMER_BASE + 0x4)
#define DUAL_TIMER_CONTROL BOARD_REGISTER32(BOARD_DUAL_TIMER_BASE + 0x8)

enum {
    DUAL_TIMER_RUN_FREE_IN_32_BITS = 0x82,
    TIMER_ENABLE = 1,
    TIMER_INTERRUPT = 8,
    WATCHDOG_INTERRUPT = 1,
    WATCHDOG_KEY = 0x1acce551
};

static void timer_stop(void)
{
    TIMER_CONTROL = 0;
    TIMER_CLEAR = 1;
    nvic_disable(BOARD_TIMER1_IRQ);
}

static void timer_start(uint32_t ticks)
{
    timer_stop();
    TIMER_RELOAD = UINT32_MAX;
    TIMER_VALUE = ticks;
    nvic_enable_urgent(BOARD_TIMER1_IRQ);
    TIMER_CONTROL = TIMER_ENABLE | TIMER_INTERRUPT;
}

static bool timer_is_running(void)
{
    return TIMER_CONTROL == (TIMER_ENABLE | TIMER_INTERRUPT) && NVIC_ENABLE >> BOARD_TIMER1_IRQ & 1;
}

static bool timer_is_taken(void)
{
    return TIMER_CONTROL & TIMER_ENABLE;
}

const struct fwprof_timer_registers board_timer_registers = {
    .clear = &TIMER_CLEAR, .clear_value = 1, .count = &TIMER_RELOAD, .compare = &TIMER_VALUE};

const struct fwprof_timer board_timer = {
    .start = timer_start,
    .stop = timer_stop,
    FWPROF_COMPARE_TIMER(board_timer_registers),
    .is_running = timer_is_running,
    .is_taken = timer_is_taken,
    .slip = 2,
};

static void watchdog_stop(void)
{
    WATCHDOG_LOCK = WATCHDOG_KEY;
    WATCHDOG_CONTROL = 0;
    WATCHDOG_CLEAR = 1;
}

static void watchdog_set_period(uint32_t ticks)
{
    WATCHDOG_LOAD = ticks;
}

static void watchdog_start(uint32_t ticks)
{
    watchdog_stop();
    watchdog_set_period(ticks);
    WATCHDOG_CONTROL = WATCHDOG_INTERRUPT;
}

/* An NMI is never late, but its latency is overhead too. Clearing it reloads the count. */
static uint32_t watchdog_acknowledge(void)
{
    uint32_t elapsed = WATCHDOG_LOAD - WATCHDOG_VALUE;
    WATCHDOG_CLEAR = 1;
    return elapsed;
}

/* It cannot count past its period, which a sample that writes to the wire may outlast. */
static uint32_t watchdog_elapsed(void)
{
    if (WATCHDOG_LOAD != UINT32_MAX)
        WATCHDOG_LOAD = UINT32_MAX;
    return ~WATCHDOG_VALUE;
}

static bool watchdog_is_running(void)
{
    return WATCHDOG_CONTROL & WATCHDOG_INTERRUPT;
}

const struct fwprof_timer board_nmi_timer = {
    .start = watchdog_start,
    .stop = watchdog_stop,
    .acknowledge = watchdog_acknowledge,
    .set_period = watchdog_set_period,
    .elapsed = watchdog_elapsed,
    .is_running = watchdog_is_running,
    .is_taken = watchdog_is_running,
    .slip = 20,
};

void board_clock_start(void)
{
    TIMER_RELOAD = UINT32_MAX;
    TIMER_CONTROL = TIMER_ENABLE;
}

const struct fwprof_clock board_clock = {
    .counter = &TIMER_VALUE, .hz = BOARD_TIMER_HZ, .bits = 32, .counts_down = true};

void board_event_clock_start(void)
{
    DUAL_TIMER_CONTROL = DUAL_TIMER_RUN_FREE_IN_32_BITS;
}

const struct fwprof_clock board_event_clock = {
    .counter = &DUAL_TIMER_VALUE, .hz = BOARD_TIMER_HZ, .bits = 32, .counts_down = true};
