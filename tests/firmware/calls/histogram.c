/*
 * 300 kB of code that runs evenly, and then two hot loops that have not run before. It prints one
 * dump for each size of block, and a last one of the loops alone. The shares are 30, 20, 35 and 15.
 */
#include "scenario.h"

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
    scenario(256, ROUNDS);
    scenario(256, 0);
    return 0;
}
