/*
 * SysTick as the sampling timer. Each period is loaded by restarting the counter, and the reload
 * register then holds its maximum. So after an expiry the counter measures how late the handler
 * is, even past several periods; and any other reload value shows that SysTick was taken over.
 */
#include "../../include/fwprof_priority.h"
#include "layout.h"

#define CONTROL FWPROF_REGISTER(SYSTEM_CONTROL_SPACE + SYSTICK_CONTROL)
#define RELOAD FWPROF_REGISTER(SYSTEM_CONTROL_SPACE + SYSTICK_RELOAD)
#define VALUE FWPROF_REGISTER(SYSTEM_CONTROL_SPACE + SYSTICK_VALUE)
#define ENABLE 1u
#define ENABLE_ON_CORE_CLOCK_WITH_INTERRUPT 7u
#define MAXIMUM 0xffffffu
#define SHORTEST_PERIOD 200u

/* ARMv7-M Architecture Reference Manual, B3.2.4 and B3.2.12. */
#define INTERRUPT_STATE FWPROF_REGISTER(0xe000ed04u)
#define CLEAR_PENDING_SYSTICK 0x02000000u
#define HANDLER_PRIORITIES FWPROF_REGISTER(0xe000ed20u)
#define SYSTICK_PRIORITY 0xff000000u

/* From reading the counter to its reload. */
#define SLIP_TICKS 4u

FWPROF_NO_HOOKS __attribute__((noinline)) static void load(uint32_t ticks)
{
    RELOAD = ticks;
    VALUE = 0;
    /* The reload takes a clock tick, in which an emulated core may run many instructions. */
    while (VALUE == 0 && (CONTROL & ENABLE)) {
    }
    RELOAD = MAXIMUM;
}

FWPROF_SMALL static void stop(void)
{
    CONTROL = 0;
    INTERRUPT_STATE = CLEAR_PENDING_SYSTICK;
}

FWPROF_SMALL static void start(uint32_t ticks)
{
    uintptr_t state = fwprof_port_mask();
    if (!(CONTROL & ENABLE)) {
        fwprof_sampler.port_word = MAXIMUM;
#if FWPROF_TIMER_PRIORITY >= 0
        HANDLER_PRIORITIES =
            (HANDLER_PRIORITIES & ~SYSTICK_PRIORITY) | (uint32_t)(FWPROF_TIMER_PRIORITY) << 24;
#endif
        RELOAD = MAXIMUM;
        CONTROL = ENABLE_ON_CORE_CLOCK_WITH_INTERRUPT;
    }
    load(ticks);
    INTERRUPT_STATE = CLEAR_PENDING_SYSTICK;
    fwprof_port_unmask(state);
}

FWPROF_NO_HOOKS static uint32_t acknowledge(void)
{
    return -VALUE & MAXIMUM;
}

FWPROF_NO_HOOKS static void set_period(uint32_t ticks)
{
    load((ticks + VALUE) & MAXIMUM);
}

FWPROF_SMALL static bool is_running(void)
{
    return (~CONTROL & ENABLE_ON_CORE_CLOCK_WITH_INTERRUPT) == 0 && RELOAD == MAXIMUM;
}

FWPROF_SMALL static bool is_taken(void)
{
    return CONTROL & ENABLE;
}

const struct fwprof_timer fwprof_systick = {
    .start = start,
    .stop = stop,
    .acknowledge = acknowledge,
    .set_period = set_period,
    .elapsed = acknowledge,
    .is_running = is_running,
    .is_taken = is_taken,
    .max_period = MAXIMUM,
    .min_period = SHORTEST_PERIOD,
    .slip = SLIP_TICKS,
};
