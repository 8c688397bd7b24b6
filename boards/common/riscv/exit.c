#include "board.h"

#define TEST_FINISHER BOARD_REGISTER32(0x00100000)

enum {
    FINISH_WITH_STATUS = 0x3333
};

void board_exit(int status)
{
    for (;;)
        TEST_FINISHER = (uint32_t)status << 16 | FINISH_WITH_STATUS;
}
