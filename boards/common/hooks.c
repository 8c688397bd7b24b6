/* What a board does around main when no profiler is linked in, and after a fault. */
#include "board.h"

__attribute__((weak)) void board_before_main(void)
{
}

__attribute__((weak)) void board_after_main(void)
{
}

/* printf is no help here: the fault may have struck inside it. */
static void print_hex(uintptr_t value)
{
    int shift = (int)sizeof value * 8 - 4;
    while (shift > 0 && !(value >> shift))
        shift -= 4;
    for (; shift >= 0; shift -= 4)
        board_console_write(&"0123456789abcdef"[value >> shift & 15], 1);
}

#define PRINT(text) board_console_write(text, sizeof(text) - 1)

void board_fault(uintptr_t exception, uintptr_t pc)
{
    PRINT("firmware fault: exception 0x");
    print_hex(exception);
    PRINT(" has no handler, at pc 0x");
    print_hex(pc);
    PRINT("\n");
    board_exit(BOARD_FAULT_STATUS);
}
