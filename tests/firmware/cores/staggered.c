/*
 * The second core starts 0.4 s after the first, and then both work for 0.2 s. With events, they
 * pass a ball to and fro, and note its count at each catch.
 */
#include "board_profile.h"

#define SECONDS(seconds) ((uint32_t)((seconds)*BOARD_TIMER_HZ))

static uint32_t began;
static volatile uint32_t ball;

static uint32_t now(void)
{
    uint32_t count = *board_event_clock.counter;
    return (board_event_clock.counts_down ? ~count : count) - began;
}

__attribute__((noipa)) static void alone(void)
{
    while (now() < SECONDS(0.4)) {
        for (volatile unsigned i = 0; i < 1000; i++)
            continue;
    }
}

__attribute__((noipa)) static void together(void)
{
    while (now() < SECONDS(0.6)) {
        for (volatile unsigned i = 0; i < 20; i++)
            continue;
        if (ball % 2 == board_core()) {
            FWPROF_VALUE("ball", ball);
            ball++;
        }
    }
}

int main(void)
{
    board_event_clock_start();
    began = now();
    alone();
    board_start_core(together);
    together();
    board_join_core();
    return 0;
}
