/* Spends 60, 30 and 10 parts of its time in three functions, and sends at most 11,520 bytes a
 * second. */
#include "board.h"
#include "board_profile.h"

#define SEPARATE __attribute__((noipa))
#define SYSTICK_CONTROL BOARD_REGISTER32(0xe000e010)
#define SYSTICK_RELOAD BOARD_REGISTER32(0xe000e014)
#define SYSTICK_PRIORITY (*(volatile uint8_t *)0xe000ed23)

#ifndef RATE
#define RATE 1000
#endif

enum {
    BYTES_A_SECOND = 11520,
    BYTES_A_TICK = 256,
    ROUNDS = 600,
};

static volatile uint32_t sink;
static uint32_t memory[1024];
static const struct fwprof_config config = {.memory = memory,
                                            .memory_size = sizeof memory,
                                            .timer = &board_timer,
                                            .clock_hz = BOARD_TIMER_HZ,
                                            .rate_hz = RATE,
                                            .transport = &fwprof_pull};
FWPROF_TIMER_HANDLER(BOARD_TIMER1_HANDLER)

static size_t send(void)
{
    uint32_t frames[BYTES_A_TICK / sizeof(uint32_t)];
    size_t size = fwprof_read(frames, sizeof frames);
    board_uart_write(frames, size);
    return size;
}

void SysTick_Handler(void)
{
    send();
}

#define SPINNER(name, parts)                       \
    SEPARATE void name(void)                       \
    {                                              \
        for (unsigned i = 0; i < (parts)*231; i++) \
            sink++;                                \
    }

SPINNER(sixty, 60)
SPINNER(thirty, 30)
SPINNER(ten, 10)

int main(void)
{
    SYSTICK_PRIORITY = 0xff;
    SYSTICK_RELOAD = BOARD_CPU_HZ / (BYTES_A_SECOND / BYTES_A_TICK) - 1;
    SYSTICK_CONTROL = 7;
    if (fwprof_start(&config) != FWPROF_OK)
        return 1;
    for (unsigned round = 0; round < ROUNDS; round++) {
        sixty();
        thirty();
        ten();
    }
    SYSTICK_CONTROL = 0;
    fwprof_stop();
    while (send())
        continue;
    return 0;
}
