/* Starts samples and events for the adapter RTOS. */
#ifndef START_H
#define START_H

#include "board_profile.h"

static uint32_t memory[2048];
static const struct fwprof_config config = {
    .memory = memory,
    .memory_size = sizeof memory,
    .timer = &board_timer,
    .clock_hz = BOARD_TIMER_HZ,
    .rate_hz = 2000,
    .transport = &fwprof_semihosting,
    .rtos = &RTOS,
    .events = &fwprof_events,
    .clock = &board_event_clock,
};
BOARD_SAMPLING_HANDLER()

static void start(void)
{
    board_event_clock_start();
    board_yield_to_profiler();
    if (fwprof_start(&config) != FWPROF_OK)
        board_exit(1);
}

#endif
