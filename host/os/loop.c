/* The event loop of os/system.h. */
#include "os/system.h"

#include "os/clock.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONGEST_WAIT_MS = 60000
};

static uv_loop_t *loop;
static uv_timer_t timer;

uv_loop_t *loop_get(void)
{
    if (!loop) {
        system_prepare();
        loop = uv_default_loop();
        if (loop)
            uv_timer_init(loop, &timer);
    }
    return loop;
}

static void end_wait(uv_timer_t *due)
{
    /* A timer that is due before the wait begins would leave that wait without a limit. */
    uv_stop(due->loop);
}

bool loop_run(double deadline)
{
    if (!loop_get())
        return false;
    double left_ms = fmin(fmax(deadline - clock_now(), 0) * 1000, LONGEST_WAIT_MS);
    uv_update_time(loop);
    uv_timer_start(&timer, end_wait, (uint64_t)ceil(left_ms), LONGEST_WAIT_MS);
    uv_run(loop, left_ms > 0 ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    return clock_now() < deadline;
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

void loop_free_handle(void *handle)
{
    uv_close(handle, free_handle);
    loop_run(0);
}
