/*
 * What every board is profiled on: leaves, recursion, alloca, indirect calls, and arguments of
 * every kind. It prints a checksum, so a handler or an mcount that spoils a register shows.
 */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#ifdef ANNOUNCE
#include "board.h"
#endif

#ifndef ROUNDS
#define ROUNDS 1
#endif

#ifdef __clang__
#define FUNCTION __attribute__((noinline)) static
#else
#define FUNCTION __attribute__((noipa)) static
#endif

/* Keeps the multiplier, the flags and several registers busy, as a part of its caller. */
__attribute__((always_inline, no_instrument_function)) static inline uint32_t stir(uint32_t value,
                                                                                   uint32_t steps)
{
    for (uint32_t step = 0; step < steps; step++)
        value = (value ^ value >> 7) * 2654435761u + step;
    return value;
}

struct triple {
    uint32_t a, b, c;
};

FUNCTION uint32_t shared_leaf(uint32_t value, uint32_t steps)
{
    return stir(value, steps);
}

FUNCTION uint32_t heavy_caller(uint32_t value)
{
    return shared_leaf(value, 900) + 1;
}

FUNCTION uint32_t light_caller(uint32_t value)
{
    return shared_leaf(value, 100) + 2;
}

FUNCTION uint32_t recurse(uint32_t value, uint32_t depth)
{
    value = stir(value, 60);
    if (depth)
        value = recurse(value, depth - 1);
    return stir(value, 20);
}

FUNCTION uint32_t on_grown_stack(uint32_t value)
{
    uint32_t count = 8 + value % 8;
    volatile uint32_t *words = __builtin_alloca(count * sizeof *words);
    value = stir(value, 200);
    words[count - 1] = value;
    /* Read before the call: for Thumb, GCC 12 may free the words ahead of a later read. */
    return shared_leaf(words[count - 1], 150) + 3;
}

FUNCTION struct triple many_arguments(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e,
                                      uint32_t f, uint32_t g, uint64_t h)
{
    a = stir(a, 150);
    return (struct triple){a + 3 * b, c + 5 * d + 7 * e, f + 11 * g + (uint32_t)(h >> 32 ^ h)};
}

FUNCTION uint32_t variadic(int count, ...)
{
    uint32_t value = 0;
    va_list arguments;
    va_start(arguments, count);
    while (count--)
        value = value * 31 + va_arg(arguments, uint32_t);
    va_end(arguments);
    return stir(value, 150);
}

FUNCTION uint32_t floating(float a, double b, float c)
{
    union {
        float singles[2];
        double wide;
        uint32_t words[2];
    } first = {.singles = {a, c}}, second = {.wide = b};
    uint32_t value = first.words[0] + 3 * first.words[1] + (second.words[0] ^ second.words[1]);
    return stir(value, 100);
}

FUNCTION uint32_t one_round(uint32_t value)
{
    static uint32_t (*volatile callers[])(uint32_t) = {heavy_caller, light_caller};
    for (int i = 0; i < 2; i++)
        value = callers[i](value);
    value = on_grown_stack(recurse(value, 4));
    struct triple triple = many_arguments(value, 1, 2, 3, 4, 5, 6, (uint64_t)value << 20);
    return variadic(3, triple.a, triple.b, triple.c) + floating(1.1f, 2.2, 3.3f);
}

int main(void)
{
    uint32_t value = 1;
#ifdef ANNOUNCE
    board_uart_write("running\n", 8);
#endif
    for (uint32_t round = 0; round < ROUNDS; round++)
        value = one_round(value);
    printf("checksum %08lx\n", (unsigned long)value);
    return 0;
}
