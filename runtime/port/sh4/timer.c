/* TMU0, as the SH7750 and SH7751 wire it. The clock, TMU1, tells how late its interrupt is. */
#include "../../core/offsets.h"

#define TIMER FWPROF_TMU(FWPROF_TMU_TIMER)
#define STARTED (1u << FWPROF_TMU_TIMER)
#define CONTROL_INTERRUPT 0x20u /* Writing it alone clears the underflow flag. */
#define PRIORITIES (*(volatile uint16_t *)0xffd00004u)
#define HIGHEST_PRIORITY 0xf000u
/* It expires again at once, because QEMU overlooks an expiry that falls in a delay slot. */
#define REMINDER_TICKS 3u

/* When the period ends, by the clock. */
#define EXPIRY fwprof_sampler.port_word

FWPROF_NO_HOOKS static uint32_t acknowledge(void)
{
    TIMER->count = UINT32_MAX;
    TIMER->control = CONTROL_INTERRUPT;
    return fwprof_port_clock() - EXPIRY;
}

FWPROF_NO_HOOKS static void set_period(uint32_t ticks)
{
    EXPIRY += ticks;
    int32_t remaining = (int32_t)(EXPIRY - fwprof_port_clock());
    TIMER->count = remaining > 0 ? (uint32_t)remaining : 1;
}

FWPROF_NO_HOOKS static void stop(void)
{
    FWPROF_TMU_START &= (uint8_t)~STARTED;
    TIMER->control = 0;
}

FWPROF_NO_HOOKS static void start(uint32_t ticks)
{
    stop();
    if (!(FWPROF_TMU_START & 1u << FWPROF_TMU_CLOCK))
        fwprof_port_clock_start();
    TIMER->reload = REMINDER_TICKS;
    EXPIRY = fwprof_port_clock();
    set_period(ticks);
    TIMER->control = CONTROL_INTERRUPT;
    PRIORITIES |= HIGHEST_PRIORITY;
    FWPROF_TMU_START |= STARTED;
}

FWPROF_NO_HOOKS static bool is_running(void)
{
    return (FWPROF_TMU_START & STARTED) != 0;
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
