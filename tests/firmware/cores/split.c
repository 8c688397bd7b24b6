/*
 * Each of two cores spends 60%, 30% and 10% of its time in three functions of its own.
 *
 * -DROUNDS=N   of about 10,000 instructions each; with 0 they never end
 * -DNAPS       the second core sleeps until an interrupt after each round
 */
#include "board.h"

#ifndef ROUNDS
#define ROUNDS 3000
#endif

#define WORK(name, turns)                         \
    __attribute__((noipa)) static void name(void) \
    {                                             \
        for (unsigned left = turns; left; left--) \
            __asm__ volatile("" : "+r"(left));    \
    }

WORK(first_sixty, 3000)
WORK(first_thirty, 1500)
WORK(first_ten, 500)
WORK(second_sixty, 3000)
WORK(second_thirty, 1500)
WORK(second_ten, 500)

static volatile unsigned rounds[2];

__attribute__((noipa)) static void second(void)
{
    do {
        second_sixty();
        second_thirty();
        second_ten();
#ifdef NAPS
        __asm__ volatile(BOARD_WAIT_INSTRUCTION);
#endif
    } while (++rounds[1] != ROUNDS);
}

int main(void)
{
    board_start_core(second);
    do {
        first_sixty();
        first_thirty();
        first_ten();
    } while (++rounds[0] != ROUNDS);
    board_join_core();
    return 0;
}
