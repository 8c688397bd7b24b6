/*
 * TMU0, as the SH7750 and SH7751 wire it. It reloads with all ones on expiry, so its count tells
 * how late the interrupt is.
 */
#include "../../core/offsets.h"

#define TIMER FWPROF_TMU(FWPROF_TMU_TIMER)
#define STARTED (1u << FWPROF_TMU_TIMER)
#define CONTROL_INTERRUPT 0x20u /* Writing it alone clears the underflow flag. */
#define PRIORITIES (*(volatile uint16_t *)0xffd00004u)
#define HIGHEST_PRIORITY 0xf000u

FWPROF_NO_HOOKS static void stop(void)
{
    FWPROF_TMU_START &= (uint8_t)~STARTED;
    TIMER->control = 0;
}

FWPROF_NO_HOOKS static void start(uint32_t ticks)
{
    stop();
    TIMER->reload = UINT32_MAX;
    TIMER->count = ticks;
    TIMER->control = CONTROL_INTERRUPT;
    PRIORITIES |= HIGHEST_PRIORITY;
    FWPROF_TMU_START |= STARTED;
}

FWPROF_NO_HOOKS static uint32_t acknowledge(void)
{
    TIMER->control = CONTROL_INTERRUPT;
    return ~TIMER->count;
}

FWPROF_NO_HOOKS static void set_period(uint32_t ticks)
{
    TIMER->count += ticks;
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
    .is_running = is_running,
    .is_taken = is_running,
};
