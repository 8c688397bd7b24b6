#include "board.h"

#define RESET_CONTROL BOARD_REGISTER32(BOARD_DEVICES + 0xe00b0)

enum {
    REQUEST_RESET = 2,
    MSR_WAIT = 0x40000
};

/* With -no-reboot, a reset ends QEMU. The core waits meanwhile, so that instruction counts repeat.
 */
void board_exit(int status)
{
    board_print_status(status);
    RESET_CONTROL = REQUEST_RESET;
    for (;;)
        __asm__ volatile("mtmsr %0" : : "r"(MSR_WAIT));
}
