// Starts the profiler from C++, with every part of the sampler linked in.
#include "fwprof.h"

FWPROF_SYSTICK_HANDLER(SysTick_Handler)

extern "C" __attribute__((noinline)) void spin();
extern "C" int main();

void spin()
{
    for (unsigned i = 0; i < 1000000; i++)
        __asm__ volatile("");
}

int main()
{
    static uint32_t memory[512];
    static fwprof_config config;
    static fwprof_task task;
    static const fwprof_transport *volatile transports[] = {&fwprof_semihosting, &fwprof_pull,
                                                            &fwprof_rtt};
    config.memory = memory;
    config.memory_size = sizeof memory;
    config.timer = &fwprof_systick;
    config.clock_hz = 25000000;
    config.rate_hz = 1000;
    config.transport = transports[0];
    config.stacks = &fwprof_stacks;
    config.stack_bytes = 256;
    fwprof_task_switch(&task);
    if (fwprof_start(&config) != FWPROF_OK || fwprof_read(&task, 1))
        return 1;
    spin();
    return fwprof_stop();
}
