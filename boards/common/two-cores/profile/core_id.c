#include "board.h"

unsigned fwprof_core_id(void);

unsigned fwprof_core_id(void)
{
    return board_core();
}
