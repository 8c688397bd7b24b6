/* One function, called equally often from two places, at 90% and 10% of its cost. */
#ifndef ROUNDS
#define ROUNDS 2000
#endif

static volatile unsigned sink;

__attribute__((noipa)) static void shared(unsigned count)
{
    while (count--)
        sink += count;
}

__attribute__((noipa)) static void heavy(void)
{
    shared(900);
    sink++;
}

__attribute__((noipa)) static void light(void)
{
    shared(100);
    sink++;
}

int main(void)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        heavy();
        light();
    }
    return 0;
}
