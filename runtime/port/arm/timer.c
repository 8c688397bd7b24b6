/*
 * The generic timer's virtual timer, on the cores that have one, such as the Cortex-A7, A15 and
 * R52. The application enables its interrupt, usually number 27, in the GIC.
 */
#include "../../core/offsets.h"

#if __ARM_ARCH >= 7

#define CONTROL_ENABLE 1u
#define CONTROL_MASKED 2u

/* CNTV_CTL */
FWPROF_INLINE void set_control(uint32_t control)
{
    __asm__ volatile("mcr p15, 0, %0, c14, c3, 1\n isb" ::"r"(control) : "memory");
}

FWPROF_NO_HOOKS static void stop(void)
{
    set_control(0);
}

FWPROF_NO_HOOKS static void start(uint32_t ticks)
{
    __asm__ volatile("mcr p15, 0, %0, c14, c3, 0" ::"r"(ticks)); /* CNTV_TVAL */
    set_control(CONTROL_ENABLE);
}

/* The interrupt ends by itself, once the comparison lies ahead again. */
FWPROF_NO_HOOKS static uint32_t acknowledge(void)
{
    uint32_t remaining;
    __asm__ volatile("mrc p15, 0, %0, c14, c3, 0" : "=r"(remaining));
    return 0 - remaining;
}

FWPROF_NO_HOOKS static void set_period(uint32_t ticks)
{
    uint64_t compare; /* CNTV_CVAL */
    __asm__ volatile("mrrc p15, 3, %Q0, %R0, c14" : "=r"(compare));
    __asm__ volatile("mcrr p15, 3, %Q0, %R0, c14\n isb" ::"r"(compare + ticks));
}

FWPROF_NO_HOOKS static bool is_running(void)
{
    uint32_t control;
    __asm__ volatile("mrc p15, 0, %0, c14, c3, 1" : "=r"(control));
    return (control & (CONTROL_ENABLE | CONTROL_MASKED)) == CONTROL_ENABLE;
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

#endif
