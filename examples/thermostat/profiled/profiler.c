#include "../hal.h"
#include "fwprof_cmsdk.h"

FWPROF_CMSDK_TIMER(timer, TIMER1_IRQHandler, 0x40001000, 9, CPU_HZ)

static uint32_t memory[256];
static const struct fwprof_config config = {.memory = memory,
                                            .memory_size = sizeof memory,
                                            .timer = &timer,
                                            .clock_hz = timer_hz,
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
