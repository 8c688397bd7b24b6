#include "os/signals.h"

#include "base/vector.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t requested;

static void note_request(int number)
{
    (void)number;
    requested = 1;
}

void signals_catch_stop(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action = {.sa_handler = note_request, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++) {
        /* A capture under nohup is meant to outlive its terminal. */
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

void signals_survive_failed_writes(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool signals_stop_requested(void)
{
    return requested != 0;
}

static void change_mask(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    pthread_sigmask(how, &signals, NULL);
}

void signals_block_suspend(void)
{
    change_mask(SIG_BLOCK);
}

void signals_allow_suspend(void)
{
    change_mask(SIG_UNBLOCK);
}
