/* A fixed amount of work, which EXTRA_PERCENT makes that much larger. */
#include <stdint.h>

#ifndef EXTRA_PERCENT
#define EXTRA_PERCENT 0
#endif

static volatile uint32_t state = 1;

__attribute__((noinline)) static void checksum(void)
{
    for (int i = 0; i < 3000; i++)
        state = state * 31 + 7;
}

__attribute__((noinline)) static void scramble(void)
{
    for (int i = 0; i < 1000; i++)
        state ^= state << 3;
}

int main(void)
{
    for (int round = 0; round < 5 * (100 + EXTRA_PERCENT); round++) {
        checksum();
        scramble();
    }
    return 0;
}
