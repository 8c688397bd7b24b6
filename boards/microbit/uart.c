/* The nRF51's UART. */
#include "board.h"

#define UART_START_TRANSMIT BOARD_REGISTER32(BOARD_UART_BASE + 0x008)
#define UART_BYTE_SENT BOARD_REGISTER32(BOARD_UART_BASE + 0x11c)
#define UART_ENABLE BOARD_REGISTER32(BOARD_UART_BASE + 0x500)
#define UART_DATA BOARD_REGISTER32(BOARD_UART_BASE + 0x51c)

enum {
    ENABLED = 4
};

void board_uart_write(const void *bytes, size_t size)
{
    UART_ENABLE = ENABLED;
    UART_START_TRANSMIT = 1;
    for (const uint8_t *byte = bytes; size; size--) {
        UART_BYTE_SENT = 0;
        UART_DATA = *byte++;
        while (!UART_BYTE_SENT)
            continue;
    }
}
