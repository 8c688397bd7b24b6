/* Exits with 0 if a block of twice `stack_bytes` and 512 bytes more is accepted, on each wire. */
#include "fwprof.h"

#ifndef LEAST_STACK_BYTES
#define LEAST_STACK_BYTES 32
#endif
#ifdef FWPROF_SYSTICK_HANDLER
#define TIMER fwprof_systick
#else
#define TIMER fwprof_cpu_timer
#endif

static uint64_t memory[512];
static struct fwprof_config config = {.memory = memory,
                                      .timer = &TIMER,
                                      .clock_hz = 10000000,
                                      .rate_hz = 1,
                                      .stacks = &fwprof_stacks};

int main(void)
{
    const struct fwprof_transport *transports[] = {&fwprof_pull, &fwprof_rtt, &fwprof_semihosting};
    for (unsigned i = 0; i < 3; i++) {
        config.transport = transports[i];
        for (config.stack_bytes = LEAST_STACK_BYTES; config.stack_bytes <= 1024;
             config.stack_bytes += 32) {
            config.memory_size = 2 * config.stack_bytes + 512;
            if (fwprof_start(&config) != FWPROF_OK)
                return 1;
            fwprof_stop();
        }
    }
    return 0;
}
