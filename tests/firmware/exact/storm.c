/* A long handler that hits a thousand different stacks. For Cortex-M. */
#include "board.h"

void SysTick_Handler(void)
{
    __asm__ volatile(".rept 1000\n nop\n .endr");
}

__attribute__((noipa)) static void branch(unsigned depth)
{
    if (depth == 0) {
        __asm__ volatile(".rept 5\n nop\n .endr");
        return;
    }
    branch(depth - 1);
    branch(depth - 1);
    __asm__ volatile("");
}

int main(void)
{
    BOARD_REGISTER32(0xe000e014) = 1009;
    BOARD_REGISTER32(0xe000e010) = 7;
    for (int round = 0; round < 40; round++)
        branch(9);
    return 0;
}
