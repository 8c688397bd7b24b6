/* A 16550 UART with byte-wide registers. */
#include "board.h"

#define UART_DATA BOARD_REGISTER8(BOARD_UART_BASE + 0)
#define UART_LINE_STATUS BOARD_REGISTER8(BOARD_UART_BASE + 5)

enum {
    STATUS_TRANSMIT_EMPTY = 0x20
};

void board_uart_write(const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size; size--) {
        while (!(UART_LINE_STATUS & STATUS_TRANSMIT_EMPTY))
            continue;
        UART_DATA = *byte++;
    }
}
