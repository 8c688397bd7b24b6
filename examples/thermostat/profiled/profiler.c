#include "../hal.h"
#include "fwprof.h"

/* CMSDK timer 1 counts down. It reloads with all ones, so its value tells how late we are. */
#define TIMER_CONTROL REGISTER(0x40001000)
#define TIMER_VALUE REGISTER(0x40001004)
#define TIMER_RELOAD REGISTER(0x40001008)
#define TIMER_CLEAR REGISTER(0x4000100c)
#define NVIC_ENABLE REGISTER(0xe000e100)
#define NVIC_CLEAR_PENDING REGISTER(0xe000e280)

static void timer_stop(void)
{
    TIMER_CONTROL = 0;
    TIMER_CLEAR = 1;
}

static void timer_start(uint32_t ticks)
{
    TIMER_RELOAD = UINT32_MAX;
    TIMER_VALUE = ticks;
    TIMER_CLEAR = 1;
    NVIC_CLEAR_PENDING = 1 << 9;
    TIMER_CONTROL = 9;    /* Count, and interrupt. */
    NVIC_ENABLE = 1 << 9; /* At the priority from reset, which is the highest. */
}

static uint32_t timer_acknowledge(void)
{
    TIMER_CLEAR = 1;
    return ~TIMER_VALUE;
}

static void timer_set_period(uint32_t ticks)
{
    TIMER_VALUE += ticks;
}

static const struct fwprof_timer timer = {.start = timer_start,
                                          .stop = timer_stop,
                                          .acknowledge = timer_acknowledge,
                                          .set_period = timer_set_period};
FWPROF_TIMER_HANDLER(TIMER1_IRQHandler)

static uint32_t memory[256];
static const struct fwprof_config config = {.memory = memory,
                                            .memory_size = sizeof memory,
                                            .timer = &timer,
                                            .clock_hz = CPU_HZ,
                                            .rate_hz = 1000,
                                            .transport = &fwprof_pull};

void profiler_start(void)
{
    enum fwprof_status status = fwprof_start(&config);
    if (status != FWPROF_OK)
        log_value(fwprof_status_text(status), status);
}

void profiler_send(void)
{
    uint32_t frames[64];
    uart_write(frames, fwprof_read(frames, sizeof frames));
}
