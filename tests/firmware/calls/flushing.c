/* Sends its tables after each of FLUSHES rounds, with a clear after the second, and never ends. */
#include "fwprof.h"

#ifndef FLUSHES
#define FLUSHES 5
#endif

static volatile unsigned sink;

__attribute__((noinline)) static void work(void)
{
    for (unsigned i = 0; i < 50; i++)
        sink = i;
}

int main(void)
{
    for (int round = 0; round < FLUSHES; round++) {
        for (int i = 0; i < 10; i++)
            work();
        fwprof_flush();
        if (round == 1)
            fwprof_clear();
    }
    for (;;)
        work();
}
