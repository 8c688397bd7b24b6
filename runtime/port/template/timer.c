/* The architecture's own timer; fwprof.h says what each function must do. PORT: or delete this. */
#include "../../core/port.h"

FWPROF_NO_HOOKS static void start(uint32_t ticks)
{
    /* PORT: make it expire in `ticks`, with its interrupt enabled and not pending. */
    (void)ticks;
}

FWPROF_NO_HOOKS static void stop(void)
{
    /* PORT: stop it, and clear its interrupt. */
}

FWPROF_NO_HOOKS static uint32_t acknowledge(void)
{
    /* PORT: clear the interrupt, and give the ticks since it expired. */
    return 0;
}

FWPROF_NO_HOOKS static void set_period(uint32_t ticks)
{
    /* PORT: make it expire `ticks` after it last did. */
    (void)ticks;
}

FWPROF_NO_HOOKS static bool is_running(void)
{
    /* PORT: say whether it runs with its interrupt enabled. */
    return false;
}

const struct fwprof_timer fwprof_cpu_timer = {
    .start = start,
    .stop = stop,
    .acknowledge = acknowledge,
    .set_period = set_period,
    .elapsed = acknowledge,
    .is_running = is_running,
    .is_taken = is_running,
};
