/* The decrementer. It stops at zero, so the time base tells how late its interrupt is. */
#include "timer.h"
#include "../../core/offsets.h"

#define READ_SPR(number, value) __asm__ volatile("mfspr %0, %1" : "=r"(value) : "i"(number))
#define WRITE_SPR(number, value) \
    __asm__ volatile("mtspr %0, %1" ::"i"(number), "r"(value) : "memory")

/* When the period ends, by the time base. */
#define EXPIRY fwprof_sampler.port_word

FWPROF_INLINE uint32_t control(void)
{
    uint32_t value;
    READ_SPR(SPR_TIMER_CONTROL, value);
    return value;
}

FWPROF_NO_HOOKS static uint32_t acknowledge(void)
{
    WRITE_SPR(SPR_TIMER_STATUS, STATUS_EXPIRED);
    return fwprof_port_clock() - EXPIRY;
}

FWPROF_NO_HOOKS static void set_period(uint32_t ticks)
{
    EXPIRY += ticks;
    int32_t remaining = (int32_t)(EXPIRY - fwprof_port_clock());
    WRITE_SPR(SPR_DECREMENTER, remaining > 0 ? remaining : 1);
}

FWPROF_NO_HOOKS static void stop(void)
{
    WRITE_SPR(SPR_TIMER_CONTROL, control() & ~(uint32_t)(CONTROL_INTERRUPT | CONTROL_RELOAD));
    WRITE_SPR(SPR_TIMER_STATUS, STATUS_EXPIRED);
}

FWPROF_NO_HOOKS static void start(uint32_t ticks)
{
    WRITE_SPR(SPR_DECREMENTER, INT32_MAX); /* An earlier period must not end meanwhile. */
    stop();
    EXPIRY = fwprof_port_clock();
    set_period(ticks);
    WRITE_SPR(SPR_TIMER_CONTROL, control() | CONTROL_INTERRUPT);
}

FWPROF_NO_HOOKS static bool is_running(void)
{
    return (control() & CONTROL_INTERRUPT) != 0;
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
