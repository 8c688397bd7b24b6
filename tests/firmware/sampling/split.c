/* Spends 70% of MILLISECONDS in `major` and 30% in `minor`, on the main or the process stack. */
#include <stdlib.h>

#include "work.h"

#ifndef MILLISECONDS
#define MILLISECONDS 400
#endif

static void run(void)
{
    for (unsigned i = 0; i < MILLISECONDS; i++) {
        major(TURNS_PER_MILLISECOND * 7 / 10);
        minor(TURNS_PER_MILLISECOND * 3 / 10);
    }
    exit(0);
}

int main(void)
{
#ifdef PROCESS_STACK
    run_on_process_stack(run, 2);
#endif
    run();
}
