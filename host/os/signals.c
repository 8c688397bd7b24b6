#include "os/signals.h"

#include "base/vector.h"
#include "os/system.h"

#include <signal.h>

static bool stop_requested;

static void note_request(uv_signal_t *watcher, int number)
{
    (void)watcher, (void)number;
    stop_requested = true;
}

void signals_catch_stop(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    static uv_signal_t watchers[ARRAY_COUNT(numbers)];
    for (size_t i = 0; i < ARRAY_COUNT(numbers) && loop_get(); i++) {
        /* A capture under nohup is meant to outlive its terminal. */
        if (watchers[i].loop || (numbers[i] == SIGHUP && system_ignores_hangup()))
            continue;
        uv_signal_init(loop_get(), &watchers[i]);
        uv_signal_start(&watchers[i], note_request, numbers[i]);
    }
}

bool signals_stop_requested(void)
{
    loop_run(0);
    return stop_requested;
}
