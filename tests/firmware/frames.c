/* Every shape of stack frame, in few enough instructions to be stepped through. */
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KEEP __attribute__((noipa))

static volatile unsigned sink = 3;
static char text[48];

KEEP static unsigned leaf(unsigned value)
{
    return value * 5 + sink;
}

KEEP static void touch(volatile char *bytes)
{
    bytes[0] = (char)leaf(1);
}

KEEP static unsigned many_registers(unsigned a)
{
    unsigned b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d), f = leaf(e), g = leaf(f);
    return leaf(g) + a * b + c * d + e * f + g;
}

KEEP static unsigned with_alloca(unsigned size)
{
    volatile char *bytes = __builtin_alloca(size);
    touch(bytes);
    return many_registers(bytes[0]) + 1;
}

KEEP static unsigned nested_alloca(unsigned size)
{
    volatile char *bytes = __builtin_alloca(size);
    touch(bytes);
    return with_alloca(size + 8) + bytes[0];
}

KEEP static unsigned large_frame(void)
{
    volatile char bytes[2500];
    touch(bytes);
    return bytes[0];
}

KEEP static unsigned variadic(unsigned count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    unsigned sum = 0;
    while (count--)
        sum += leaf(va_arg(arguments, unsigned));
    va_end(arguments);
    return sum;
}

KEEP static unsigned take_wide(long long value)
{
    return (unsigned)(value >> 31);
}

KEEP static unsigned pass_wide(int value)
{
    return take_wide(value) + 1;
}

KEEP static unsigned tail_call(unsigned value)
{
    return leaf(leaf(value) + value);
}

KEEP static unsigned through_pointer(unsigned (*function)(unsigned), unsigned value)
{
    return function(function(value) + value);
}

KEEP static unsigned leaves_early(unsigned value)
{
    if (value == 0)
        return 1;
    return leaf(value) + leaf(value + 1);
}

KEEP static unsigned recursive(unsigned depth)
{
    if (depth)
        sink += recursive(depth - 1);
    return sink;
}

KEEP static unsigned with_switch(unsigned value)
{
    switch (value) {
    case 0:
        return leaf(7) + 2;
    case 1:
        return leaf(9) * 3;
    case 2:
        return tail_call(value) - 1;
    case 3:
        return leaf(4) ^ sink;
    case 4:
        return leaf(sink) >> 1;
    case 5:
        return sink + 11;
    default:
        return 0;
    }
}

KEEP static void library(size_t size)
{
    memset(text, 1, size);
    memcpy(text + 24, text + 1, size);
    sink = (unsigned)strlen(text);
#if defined(__arm__) && !defined(__ARM_ARCH_6M__)
    static volatile double real = 1.5;
    real = real * 3.25 + sink; /* Here the helpers are assembly. */
    sink = (unsigned)((uint64_t)sink / ((uint64_t)sink << 32 | 1)) + 9;
#endif
    sink = 1000 / sink;
}

KEEP void finished(void)
{
    sink = 0;
}

KEEP __attribute__((noreturn)) static void never_returns(void)
{
    for (leaf(1);;)
        finished();
}

KEEP __attribute__((noreturn)) static void ends_in_a_call(void)
{
    leaf(2);
    never_returns();
}

int main(void)
{
    nested_alloca(24);
    large_frame();
    variadic(7, 1U, 2U, 3U, 4U, 5U, 6U, 7U);
    pass_wide(-1);
    through_pointer(tail_call, 2);
    leaves_early(0);
    leaves_early(1);
    recursive(3);
    with_switch(2);
    with_switch(4);
    library(9);
    ends_in_a_call();
}
