/* Hart 1 waits in reset.S for its software interrupt. */
#include "board.h"

#define SECOND_SOFTWARE_INTERRUPT BOARD_REGISTER32(0x02000004)

const void *const board_core_stack_top = BOARD_CORE_STACK_TOP;

unsigned board_core(void)
{
    unsigned hart;
    __asm__("csrr %0, mhartid" : "=r"(hart));
    return hart;
}

void board_release_core(void)
{
    SECOND_SOFTWARE_INTERRUPT = 1;
}
