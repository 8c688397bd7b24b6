/* For mps2-an385, whose loader sets up RAM. It spends all its time in `work`. */
#include <fwprof.h>

void reset(void);
extern char stack_top[];

static uint32_t memory[256];
static const struct fwprof_config config = {.memory = memory,
                                            .memory_size = sizeof memory,
                                            .timer = &fwprof_systick,
                                            .clock_hz = 25000000,
                                            .rate_hz = 10000,
                                            .transport = &fwprof_semihosting};

__attribute__((section(".vectors"), used)) static const struct {
    void *stack;
    void (*handlers[15])(void);
} vectors = {stack_top, {[0] = reset, [14] = fwprof_systick_handler}};

__attribute__((noinline)) static void work(void)
{
    for (volatile int i = 0; i < 1000; i++) {
    }
}

void reset(void)
{
    fwprof_start(&config);
    for (;;)
        work();
}
