/*
 * One short story, which each stand-in kernel tells by its own hooks, in the order in which the
 * real kernel calls them. The kernel defines the functions that are declared here.
 */
#ifndef PLAY_H
#define PLAY_H

#include "fwprof.h"

enum role {
    URGENT,
    HOLDER,
    IDLE,
    ROLE_COUNT
};

/* It is ready at once. The higher its urgency, the sooner it runs. */
static void create(enum role role, const char *name, int urgency);
static void run(enum role role);
static void wake(enum role role);
/* A mutex is HOLDER's, which inherits the priority of the task that waits. */
static void wait_for(enum fwprof_wait reason);
static void suspend(enum role role);
static void delete (enum role role);

__attribute__((noinline)) static void work(void)
{
    for (volatile unsigned turn = 0; turn < 40000; turn++) {
    }
}

static void play(void)
{
    create(IDLE, "IDLE", 0);
    create(HOLDER, "storage", 1);
    create(URGENT, "control", 3);
    for (enum fwprof_wait reason = FWPROF_WAIT_MUTEX; reason < FWPROF_WAIT_SUSPENDED; reason++) {
        run(URGENT);
        wait_for(reason);
        run(HOLDER);
        if (reason == FWPROF_WAIT_MUTEX)
            work();
        wake(URGENT);
    }
    run(URGENT);
    suspend(HOLDER);
    delete (URGENT);
    run(IDLE);
    /* In the same block. */
    create(URGENT, "update", 2);
    run(URGENT);
    work();
}

#endif
