/* Firmware whose runtime sends nothing: its timer never fires, or without -DSTART never starts. */
#include "fwprof.h"

static void set(uint32_t ticks)
{
    (void)ticks;
}

static void stop(void)
{
}

static uint32_t acknowledge(void)
{
    return 0;
}

static const struct fwprof_timer timer = {set, stop, acknowledge, set};
static uint32_t memory[512];
static const struct fwprof_config config = {.memory = memory,
                                            .memory_size = sizeof memory,
                                            .timer = &timer,
                                            .clock_hz = 25000000,
                                            .rate_hz = 1000,
                                            .transport = &fwprof_semihosting};

#ifndef START
#define START 0
#endif
static volatile int starts = START;

int main(void)
{
    if (starts && fwprof_start(&config) != FWPROF_OK)
        return 1;
    for (volatile int i = 0; i < 100000; i++)
        continue;
    return 0;
}
