/* Linked with any program, this sends the pulled stream to the UART at 115,200 baud. */
#include "../sampling/work.h"
#include "fwprof.h"

#ifndef BYTES_PER_SECOND
#define BYTES_PER_SECOND 11520
#endif
#define VISITS_PER_SECOND 360

void BOARD_TIMER0_HANDLER(void)
{
    static uint32_t chunk[64];
    static int allowance;
    ticker_acknowledge();
    allowance += BYTES_PER_SECOND / VISITS_PER_SECOND;
    if (allowance <= 0)
        return;
    size_t size = fwprof_read(chunk, sizeof chunk);
    board_uart_write(chunk, size);
    /* A line that stands idle cannot make up for it later. */
    allowance = size ? allowance - (int)size : 0;
}

__attribute__((constructor)) static void start_uart(void)
{
    ticker_start(VISITS_PER_SECOND);
}
