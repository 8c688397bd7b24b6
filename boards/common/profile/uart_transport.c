#include "board_profile.h"
#include "core/features.h"

static enum fwprof_status open_uart(uint32_t *memory, size_t words)
{
    return fwprof_blocking_open(memory, words, board_uart_write);
}

const struct fwprof_transport board_uart_transport = {
    .open = open_uart, .drain = fwprof_blocking_drain, .flush = fwprof_blocking_flush};
