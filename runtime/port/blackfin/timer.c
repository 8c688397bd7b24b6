/* The core timer. It takes a count only while it is off, so the cycle counter keeps the expiry. */
#include "../../core/sampler.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CONTROL REGISTER(0xffe03000u)
#define SCALE REGISTER(0xffe03008u)
#define COUNT REGISTER(0xffe0300cu)
#define ENABLED_EVENTS REGISTER(0xffe02104u)
#define LATCHED_EVENTS REGISTER(0xffe0210cu)
#define CONTROL_POWER 1u
#define CONTROL_ENABLE 2u
#define TIMER_EVENT 0x40u

#define EXPIRY fwprof_sampler.port_word

FWPROF_NO_HOOKS static void stop(void);
FWPROF_NO_HOOKS static void set_period(uint32_t ticks);

FWPROF_NO_HOOKS static void start(uint32_t ticks)
{
    stop();
    fwprof_port_clock_start();
    CONTROL = CONTROL_POWER;
    SCALE = 0;
    EXPIRY = fwprof_port_clock();
    set_period(ticks);
    fwprof_port_unmask(fwprof_port_mask() | TIMER_EVENT);
}

FWPROF_NO_HOOKS static void stop(void)
{
    fwprof_port_unmask(fwprof_port_mask() & ~TIMER_EVENT);
    CONTROL = 0;
    LATCHED_EVENTS = TIMER_EVENT;
}

FWPROF_NO_HOOKS static uint32_t acknowledge(void)
{
    CONTROL = CONTROL_POWER;
    return fwprof_port_clock() - EXPIRY;
}

FWPROF_NO_HOOKS static void set_period(uint32_t ticks)
{
    EXPIRY += ticks;
    int32_t remaining = (int32_t)(EXPIRY - fwprof_port_clock());
    COUNT = remaining > 0 ? (uint32_t)remaining : 1;
    CONTROL = CONTROL_POWER | CONTROL_ENABLE;
}

FWPROF_NO_HOOKS static bool is_running(void)
{
    return (ENABLED_EVENTS & TIMER_EVENT) != 0;
}

const struct fwprof_timer fwprof_cpu_timer = {
    .start = start,
    .stop = stop,
    .acknowledge = acknowledge,
    .set_period = set_period,
    .elapsed = acknowledge,
    .is_running = is_running,
    .is_taken = is_running,
    .max_period = INT32_MAX,
};
