/* A PL011 UART. */
#include "board.h"

#define UART_DATA BOARD_REGISTER32(BOARD_UART_BASE + 0x00)
#define UART_FLAGS BOARD_REGISTER32(BOARD_UART_BASE + 0x18)

enum {
    FLAG_TRANSMIT_FULL = 0x20
};

void board_uart_write(const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size; size--) {
        while (UART_FLAGS & FLAG_TRANSMIT_FULL)
            continue;
        UART_DATA = *byte++;
    }
}
