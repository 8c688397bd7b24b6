/* With second.c and routines.S: the functions that are hard to name. Linked, but never run. */
#include "shared.h"

volatile int sink;
const int *volatile inputs;
int second(int value);
int unsized(int value);

/* The compiler splits off the slow half, and specialises the rest for its callers. */
int parse(const int *values, int count)
{
    if (__builtin_expect(count < 2, 1))
        return 0;
    for (int i = 0; i < count; i++)
        sink = values[i] * second(i) + second(sink) * unsized(i) + unsized(sink) / second(count);
    return unsized(count) + second(sink) * second(count + 1);
}

__attribute__((noinline)) static int scale(const int *value, int factor)
{
    return *value * factor + sink;
}

__attribute__((noinline)) static int helper(int value)
{
    return clamp(value * sink);
}

__attribute__((section(".flash.text"), noinline)) int in_flash_text(int value)
{
    return value ^ sink;
}

__attribute__((section("text"), noinline)) int in_bare_text(int value)
{
    return value | sink;
}

int discarded(int value)
{
    for (int i = 0; i < value; i++)
        sink = clamp(sink * i) + clamp(second(i) - value) * clamp(value / sink) + second(value);
    return clamp(sink);
}

int main(void)
{
    const int *values = inputs;
    return parse(values, sink) + parse(values + 1, sink) + scale(values, 7) + scale(values + 1, 7) +
           helper(sink) + in_flash_text(sink) + in_bare_text(sink) + second(sink);
}
