/*
 * Short functions that save many registers and repeat each other's instructions, so that a compiler
 * which aims for size moves much of their time into shared routines.
 */
#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif
#ifndef ROUNDS
#define ROUNDS 1
#endif

volatile unsigned state[4];

#define STIR()                     \
    do {                           \
        state[0] += state[1] ^ 5;  \
        state[2] ^= state[0] + 9;  \
        state[3] += state[2] << 3; \
    } while (0)

KEEP unsigned leaf(unsigned value)
{
    STIR();
    return value + state[1];
}

KEEP unsigned other_leaf(unsigned value)
{
    STIR();
    return value ^ state[2];
}

KEEP unsigned few(unsigned a, unsigned b)
{
    STIR();
    return leaf(a) * b + a;
}

KEEP unsigned some(unsigned a, unsigned b, unsigned c)
{
    unsigned x = few(a, b), y = leaf(b + x);
    STIR();
    return x * a + y * b + other_leaf(c + y) * c;
}

KEEP unsigned many(unsigned a, unsigned b, unsigned c, unsigned d)
{
    unsigned e = some(a, b, c), f = leaf(e), g = leaf(f), h = leaf(g), i = leaf(h), j = leaf(i);
    STIR();
    return leaf(j) * a + b * e + c * f + d * g + h * i + j;
}

KEEP void finished(void)
{
    state[0] = 0;
}

int main(void)
{
    for (unsigned round = 0; round < ROUNDS; round++)
        state[1] += many(round, state[0], 3, 4);
    finished();
    return 0;
}
