/* Every ordinary way in which C passes control, for any board. */
#include <stdint.h>

#define SEPARATE __attribute__((noipa))

#ifndef ROUNDS
#define ROUNDS 20
#endif

static volatile uint32_t sink;
static void *escape[5];

SEPARATE void work(uint32_t amount)
{
    sink = amount;
    while (amount--)
        sink++;
}

SEPARATE void heavy_caller(void)
{
    work(900);
    sink++;
}

SEPARATE void light_caller(void)
{
    work(100);
    sink++;
}

SEPARATE void leaf(void)
{
    sink++;
}

SEPARATE void tail_caller(void)
{
    sink++;
    leaf();
}

SEPARATE void indirect_tail_caller(void (*function)(void))
{
    sink++;
    function();
}

SEPARATE void recurse(uint32_t depth)
{
    if (depth) {
        recurse(depth - 1);
        recurse(depth - 1);
    }
    sink++;
}

SEPARATE void choose(uint32_t choice)
{
    switch (choice) {
    case 0:
        leaf();
        break;
    case 1:
        sink ^= 5;
        break;
    case 2:
        sink <<= 1;
        break;
    case 3:
        sink -= 77;
        break;
    case 4:
        sink |= 64;
        break;
    case 5:
        sink &= 255;
        break;
    default:
        sink = 9;
    }
    sink++;
}

SEPARATE void thrower(uint32_t depth)
{
    if (depth)
        thrower(depth - 1);
    else if (escape[1])
        __builtin_longjmp(escape, 1);
    sink++;
}

SEPARATE void after_catch(void)
{
    sink++;
}

SEPARATE void catcher(void)
{
    if (__builtin_setjmp(escape) == 0)
        thrower(3);
    after_catch();
    sink++;
}

int main(void)
{
    static void (*volatile pointer)(void) = leaf;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        heavy_caller();
        light_caller();
        tail_caller();
        indirect_tail_caller(leaf);
        pointer();
        recurse(4);
        for (uint32_t choice = 0; choice < 7; choice++)
            choose(choice);
        catcher();
    }
    return 0;
}
