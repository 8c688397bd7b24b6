#include "board.h"

enum {
    UHI_EXIT = 1
};

void board_exit(int status)
{
    register int argument __asm__("$4") = status;
    register int operation __asm__("$25") = UHI_EXIT;
    for (;;)
        __asm__ volatile("sdbbp 1" : : "r"(argument), "r"(operation));
}
