/* What fwprof_start refuses with several cores. The exit status is the line of a check that fails.
 */
#include <stdlib.h>

#include "board_profile.h"

#define EXPECT(status, ...)                                                            \
    do {                                                                               \
        static const struct fwprof_config config = {                                   \
            .memory_size = sizeof memory[0], .clock_hz = BOARD_TIMER_HZ, __VA_ARGS__}; \
        if (fwprof_start(&config) != (status))                                         \
            exit(__LINE__);                                                            \
    } while (0)

#define TRACE .transport = &fwprof_pull, .events = &fwprof_events

static uint32_t memory[2][512];
static volatile uint32_t other_counter;
static const struct fwprof_clock other_clock = {.counter = &other_counter, .hz = 1};

static void second(void)
{
    EXPECT(FWPROF_ERROR_CORES, .memory = memory[0], TRACE, .clock = &board_event_clock);
    EXPECT(FWPROF_ERROR_CORES, .memory = memory[1], TRACE, .clock = &other_clock);
    EXPECT(FWPROF_OK, .memory = memory[1], TRACE, .clock = &board_event_clock);
}

int main(void)
{
    EXPECT(FWPROF_ERROR_CORES, .memory = memory[0], .tables = &fwprof_counted_calls);
    EXPECT(FWPROF_ERROR_CORES, .memory = memory[0], TRACE);
    EXPECT(FWPROF_ERROR_CORES, .memory = memory[0], .events = &fwprof_events,
           .clock = &board_event_clock);
    EXPECT(FWPROF_OK, .memory = memory[0], TRACE, .clock = &board_event_clock);
    board_start_core(second);
    board_join_core();
    return 0;
}
