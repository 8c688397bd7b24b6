/* The console UART of the MPS2 boards. */
#include "board.h"

#define UART_DATA BOARD_REGISTER32(BOARD_UART_BASE + 0x00)
#define UART_STATE BOARD_REGISTER32(BOARD_UART_BASE + 0x04)
#define UART_CONTROL BOARD_REGISTER32(BOARD_UART_BASE + 0x08)
#define UART_DIVIDER BOARD_REGISTER32(BOARD_UART_BASE + 0x10)

enum {
    STATE_TRANSMIT_FULL = 1,
    CONTROL_TRANSMIT = 1,
    BAUD = 115200
};

void board_uart_write(const void *bytes, size_t size)
{
    if (!(UART_CONTROL & CONTROL_TRANSMIT)) {
        UART_DIVIDER = BOARD_CPU_HZ / BAUD;
        UART_CONTROL = CONTROL_TRANSMIT;
    }
    for (const uint8_t *byte = bytes; size; size--) {
        while (UART_STATE & STATE_TRANSMIT_FULL)
            continue;
        UART_DATA = *byte++;
    }
}
