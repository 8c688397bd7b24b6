/* Two functions take turns, and it prints when each began, in ticks of a timer of its own. */
#include <stdio.h>

#include "../sampling/work.h"

#define PHASES 20

int main(void)
{
    static uint32_t began[PHASES];
    stopwatch_start();
    for (unsigned phase = 0; phase < PHASES; phase++) {
        began[phase] = stopwatch_ticks();
        (phase % 2 ? minor : major)(500 * TURNS_PER_MILLISECOND);
    }
    for (unsigned phase = 0; phase < PHASES; phase++)
        printf("began %u\n", (unsigned)began[phase]);
    return 0;
}
