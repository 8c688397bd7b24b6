/* For benchmarks: a fixed amount of work, sampled if RATE_HZ is not 0 by a timer as in chip.c. */
#include "chip.h"

#ifndef HEADER
#define HEADER "fwprof_cmsdk.h"
#define TIMER FWPROF_CMSDK_TIMER(timer, handler, 0x40001000, 9, 25000000)
#define HANDLER handler
#define IRQ 9
#define RATE_HZ 0
#define ROUNDS 1
#endif
#include HEADER

#define TURNS 40000

TIMER

static uint32_t memory[1024];
static const struct fwprof_config config = {.memory = memory,
                                            .memory_size = sizeof memory,
                                            .timer = &timer,
                                            .clock_hz = timer_hz,
                                            .rate_hz = RATE_HZ,
                                            .transport = &fwprof_pull};

void reset(void)
{
    set_up_memory();
    fwprof_start(&config);
    for (unsigned i = 0; i < ROUNDS; i++) {
        major(TURNS);
        minor(TURNS);
        send();
    }
    fwprof_stop();
    send();
    finished();
}

__attribute__((used, section(".vectors"))) static const struct {
    uint32_t *stack;
    void (*handlers[16 + IRQ])(void);
} vectors = {stack_top, {[0] = reset, [15 + IRQ] = HANDLER}};
