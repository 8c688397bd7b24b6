/* Arithmetic that cannot wrap. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <stdint.h>

static inline uint64_t saturating_add(uint64_t left, uint64_t right)
{
    return left > UINT64_MAX - right ? UINT64_MAX : left + right;
}

/* The nearest count; 0 for a negative value or one that is no number. */
static inline uint64_t saturating_round(double value)
{
    if (!(value > 0))
        return 0;
    return value >= 0x1p64 ? UINT64_MAX : (uint64_t)(value + 0.5);
}

/* Rounded down to two digits and zeros, for advice; at least 1. */
static inline uint64_t two_leading_digits(uint64_t value)
{
    uint64_t unit = 1;
    for (; value >= 100; value /= 10)
        unit *= 10;
    return value ? value * unit : 1;
}

#endif
