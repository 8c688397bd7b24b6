/* Its stack is deepest for a moment only, down one case of a switch and a recursion. */
#include <stdint.h>

#define SEPARATE __attribute__((noinline))

volatile unsigned choice, result;
void (*volatile callback)(void);

SEPARATE static void use(volatile uint8_t *bytes)
{
    bytes[0] = (uint8_t)choice;
    result = bytes[0];
}

SEPARATE static void large(void)
{
    volatile uint8_t bytes[5000];
    use(bytes);
    result++;
}

SEPARATE static unsigned recurse(unsigned levels)
{
    volatile uint8_t bytes[40];
    use(bytes);
    if (!levels) {
        callback();
        return 1;
    }
    return recurse(levels - 1) * 3 + bytes[0];
}

SEPARATE static void last_of_all(void)
{
    result = recurse(3);
}

SEPARATE static void dispatch(void)
{
#ifdef DYNAMIC
    volatile uint8_t bytes[choice + 100];
#else
    volatile uint8_t bytes[100];
#endif
    use(bytes);
    /* clang-format off */
    switch (choice) {
    case 0: result += 3; break;
    case 1: large(); break;
    case 2: result ^= 9; use(bytes); break;
    case 3: last_of_all(); break;
    case 4: result *= 7; break;
    case 5: result = bytes[0]; break;
    case 6: result -= 11; break;
    default: return;
    }
    /* clang-format on */
    result += bytes[0];
}

int main(void)
{
    callback = large;
    for (choice = 0; choice < 8; choice++)
        dispatch();
    return 0;
}
