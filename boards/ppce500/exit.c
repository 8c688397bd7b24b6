#include "board.h"

#define RESET_CONTROL BOARD_REGISTER32(BOARD_DEVICES + 0xe00b0)

enum { REQUEST_RESET = 2 };

/* With -no-reboot, a reset ends QEMU. */
void board_exit(int status)
{
    board_print_status(status);
    RESET_CONTROL = REQUEST_RESET;
    for (;;)
        continue;
}
