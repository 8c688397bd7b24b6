/* Inlined code in two callers, and recursion, to be stepped through with GDB. */
volatile unsigned sink, seed = 2;

static inline __attribute__((always_inline)) void mix(unsigned value)
{
    sink ^= value;
    sink += sink >> 3;
}

static inline __attribute__((always_inline)) void mix_twice(unsigned value)
{
    mix(value);
    sink++;
    mix(value + seed);
}

__attribute__((noinline)) static void leaf(unsigned a_long_parameter_name, unsigned and_another_one)
{
    mix_twice(a_long_parameter_name);
    sink -= and_another_one;
}

__attribute__((noinline)) static void descend(unsigned depth)
{
    if (depth)
        descend(depth - 1);
    leaf(depth, seed);
    mix(depth);
}

static inline __attribute__((always_inline)) void start(void)
{
    descend(seed);
    sink = 0;
}

int main(void)
{
    for (;;)
        start();
}
