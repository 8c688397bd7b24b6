/* Works at the bottom of a recursion, whose frames take more than 2 KB. */
#include "work.h"

__attribute__((noinline)) static uint32_t descend(uint32_t depth)
{
    volatile uint32_t room[24];
    room[0] = depth;
    if (depth)
        descend(depth - 1);
    else
        major(200 * TURNS_PER_MILLISECOND);
    return room[0];
}

int main(void)
{
    return descend(20) != 20;
}
