/* A program whose likely paths only a profile can tell, with one function inlined twice. */
#include <stdint.h>

#ifndef ROUNDS
#define ROUNDS 10000
#endif

volatile uint32_t seed = 1, rare_count, common_count, result;

/* Too long for the compiler to make conditional, and so a branch. */
#define ADD(count, by) (count by value, count by 5, count by 3, count by 7)

static inline __attribute__((always_inline)) void classify(uint32_t value, uint32_t mask)
{
    /* clang-format off */
    if ((value & mask) == 0) ADD(rare_count, ^=); else ADD(common_count, +=); /* one line */
    /* clang-format on */
}

__attribute__((noinline)) uint32_t next(uint32_t state)
{
    return state * 1664525 + 1013904223;
}

__attribute__((noinline)) void scan(uint32_t rounds)
{
    uint32_t state = seed;
#pragma clang loop unroll(disable)
    for (uint32_t i = 0; i < rounds; i++) {
        state = next(state);
        classify(i, 7); /* every time */
        if (i % 4 == 0)
            classify(state, 0); /* a quarter */
    }
    result = state;
}

__attribute__((noinline)) void never(void)
{
    result = 0;
}

int main(void)
{
    scan(ROUNDS);
    if (!seed)
        never();
    return 0;
}
