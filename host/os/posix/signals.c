#include "os/signals.h"

#include "base/vector.h"
#include "os/system.h"

#include <pthread.h>
#include <signal.h>

static bool stop_requested;

static void note_request(uv_signal_t *watcher, int number)
{
    (void)watcher, (void)number;
    stop_requested = true;
}

static bool ignores_hangup(void)
{
    struct sigaction action;
    return sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void signals_catch_stop(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    static uv_signal_t watchers[ARRAY_COUNT(numbers)];
    for (size_t i = 0; i < ARRAY_COUNT(numbers) && loop_get(); i++) {
        /* A capture under nohup is meant to outlive its terminal. */
        if (watchers[i].loop || (numbers[i] == SIGHUP && ignores_hangup()))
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

void signals_survive_failed_writes(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void mask_suspend(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    pthread_sigmask(how, &signals, NULL);
}

void signals_block_suspend(void)
{
    mask_suspend(SIG_BLOCK);
}

void signals_allow_suspend(void)
{
    mask_suspend(SIG_UNBLOCK);
}
