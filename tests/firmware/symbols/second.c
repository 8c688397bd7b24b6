#include "../symbols/shared.h"

int parse(const int *values, int count);
int (*volatile parser)(const int *, int) = parse;

__attribute__((noinline)) static int helper(int value)
{
    return clamp(value + 3) * value;
}

int also_discarded(int value)
{
    return clamp(value) * clamp(value + 1) * clamp(value + 2);
}

int second(int value)
{
    return helper(value) + parser(&value, 1);
}
