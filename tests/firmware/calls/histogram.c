/*
 * 300 kB of code that runs evenly, and then two hot loops that have not run before. The shares are
 * 30, 20, 35 and 15. It prints a dump of a large block, one of the loops alone in a tiny block, and
 * TINY_RUNS of everything in that.
 */
#include "scenario.h"

#ifndef TINY_RUNS
#define TINY_RUNS 1
#endif

static uint32_t memory[1024];
static struct fwprof_config config = {.memory = memory,
                                      .timer = &board_timer,
                                      .clock_hz = BOARD_TIMER_HZ,
                                      .rate_hz = 15000,
                                      .tables = &fwprof_histogram};
FWPROF_TIMER_HANDLER(BOARD_TIMER1_HANDLER)

enum {
    ROUNDS = 100
};

REAL void wide(void)
{
    __asm__ volatile(".rept 90000\n nop\n .endr");
}

REAL void less_wide(void)
{
    __asm__ volatile(".rept 60000\n nop\n .endr");
}

REAL void late(void)
{
    spin(ROUNDS * 105000 / 2);
}

REAL void later(void)
{
    spin(ROUNDS * 45000 / 2);
}

static void scenario(size_t size, int wide_rounds)
{
    config.memory_size = size;
    start(&config);
    for (int i = 0; i < wide_rounds; i++) {
        wide();
        less_wide();
    }
    late();
    later();
    fwprof_stop();
    fwprof_dump(print);
}

int main(void)
{
    scenario(sizeof memory, ROUNDS);
    scenario(256, 0);
    /* Each rate gives other samples. */
    for (int run = 0; run < TINY_RUNS; run++) {
        config.rate_hz += 37;
        scenario(256, ROUNDS);
    }
    return 0;
}
