/* Starts the profiler in wrong ways, and prints what it says. */
#include <stdio.h>
#include <stdlib.h>

#include "board_profile.h"
#include "work.h"

FWPROF_SYSTICK_HANDLER(SysTick_Handler)

static uint32_t memory[256];
static const struct fwprof_config good = {
    .memory = memory,
    .memory_size = sizeof memory,
    .timer = &fwprof_systick,
    .clock_hz = BOARD_CPU_HZ,
    .rate_hz = 1000,
    .transport = &fwprof_pull,
};
static struct fwprof_config config;

static void try(const char *name)
{
    printf("%s: %s\n", name, fwprof_status_text(fwprof_start(&config)));
}

#define TRY(name, change) (config = good, (change), try(name), fwprof_stop())

static void unprivileged(void)
{
    TRY("unprivileged", (void)0);
    exit(0);
}

int main(void)
{
    static uint32_t rtt[6 + 2 * 6] = {[4] = 2, [7] = 0x20000000};
    uint8_t bytes[64];
    if (fwprof_flush() || fwprof_stop() || fwprof_read(bytes, sizeof bytes))
        return 1;

    TRY("good", (void)0);
    TRY("least memory", (config.memory = (char *)memory + 1, config.memory_size = 256));
    TRY("least memory for RTT", (config.memory_size = 256, config.transport = &fwprof_rtt));
    TRY("null memory", config.memory = NULL);
    TRY("little memory", config.memory_size = 255);
    TRY("little memory for stacks", (config.stacks = &fwprof_stacks, config.stack_bytes = 1024));
    TRY("no timer", config.timer = NULL);
    TRY("no transport", config.transport = NULL);
    TRY("no rate", config.rate_hz = 0);
    TRY("no clock", config.clock_hz = 0);
    TRY("high rate", config.rate_hz = 1000000);
    TRY("low rate", config.rate_hz = 2);
    TRY("RTT channel taken", (config.transport = &fwprof_rtt, config.rtt_control = rtt));
    TRY("RTT channel absent",
        (config.transport = &fwprof_rtt, config.rtt_control = rtt, config.rtt_channel = 2));
    TRY("twice", fwprof_start(&good));

    /* The profiler's handler must leave a tick that is not its own alone. */
    SYSTICK_RELOAD = 9999;
    SYSTICK_CONTROL = 7;
    TRY("SysTick in use", (void)0);
    major(TURNS_PER_MILLISECOND);
    if (SYSTICK_RELOAD != 9999 || (SYSTICK_CONTROL & 7) != 7)
        return 2;
    SYSTICK_CONTROL = 0;
    run_on_process_stack(unprivileged, 3);
}
