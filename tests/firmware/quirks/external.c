/*
 * `hungry` runs from another flash, which the link places, and `masked` too, with interrupts off.
 * All three take as many instructions. -DMARKER=N puts a word at the start of that flash.
 */
#include "../sampling/work.h"

#ifndef MASKS
#define MASKS 1
#endif
#define EXTERNAL __attribute__((noinline, long_call, section(".external")))
#define SPIN(turns) __asm__ volatile("1: subs %0, #1\n bne 1b" : "+l"(turns)::"cc")

EXTERNAL static void hungry(uint32_t turns)
{
#ifdef MARKER
    __asm__ volatile("b 1f\n .balign 4\n .word %c0\n1:" ::"i"(MARKER));
#endif
    SPIN(turns);
}

EXTERNAL static void masked(uint32_t turns)
{
    __asm__ volatile("cpsid i");
    SPIN(turns);
    __asm__ volatile("cpsie i");
}

int main(void)
{
    for (;;) {
        major(3001);
        hungry(3001);
        if (MASKS)
            masked(3001);
    }
}
