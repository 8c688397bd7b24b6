#include "os/suspension.h"

#include <signal.h>
#include <stddef.h>

static void change_mask(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    pthread_sigmask(how, &signals, NULL);
}

void suspension_put_off(void)
{
    change_mask(SIG_BLOCK);
}

void suspension_allow(void)
{
    change_mask(SIG_UNBLOCK);
}
