/* The start-up code and the work of a stand-in for an SDK's project, which defines `run`. */
#ifndef PROJECT_H
#define PROJECT_H

#include "../timers/chip.h"

#define ROUNDS 300
#define TURNS 5000
#define UNLESS_DEFINED __attribute__((weak, alias("unexpected")))
#define VECTORS(...)                                                 \
    __attribute__((used, section(".vectors"))) static const struct { \
        uint32_t *stack;                                             \
        void (*handlers[80])(void);                                  \
    } vectors = {stack_top, __VA_ARGS__};

extern void (*constructors[])(void), (*destructors[])(void);

static void run(void);

__attribute__((used)) static void unexpected(void)
{
    __builtin_trap();
}

static void work(void)
{
    for (unsigned i = 0; i < ROUNDS; i++) {
        major(3 * TURNS);
        minor(TURNS);
        send();
    }
    fwprof_stop();
    send();
}

void reset(void)
{
    set_up_memory();
    for (void (**next)(void) = constructors; next != destructors; next++)
        (*next)();
    run();
    finished();
}

#endif
