/* Does as a test says: starts the profiler once `go` is set, and then does `rounds` rounds. */
#include "scenario.h"

volatile uint32_t go, rounds, started;
uint32_t memory[1024];

REAL void thrice(void)
{
    spin(20);
}

REAL void once(void)
{
    for (int i = 0; i < 3; i++)
        thrice();
}

FWPROF_NO_HOOKS int main(void)
{
    static const struct fwprof_config config = {
        .memory = memory,
        .memory_size = sizeof memory,
#ifdef FWPROF_TIMED
        .tables = &fwprof_timed_calls,
        .clock = &board_clock,
#else
        .tables = &fwprof_counted_calls,
#endif
    };
    while (!go)
        continue;
    board_clock_start();
    start(&config);
    started = 1;
    for (;;) {
        while (!rounds)
            continue;
        once();
        rounds--;
    }
}
