#include "board.h"

#define UART_DATA BOARD_REGISTER16(BOARD_UART_BASE + 0x00)
#define UART_LINE_STATUS BOARD_REGISTER16(BOARD_UART_BASE + 0x14)
#define UART_GLOBAL_CONTROL BOARD_REGISTER16(BOARD_UART_BASE + 0x24)

enum {
    STATUS_TRANSMIT_EMPTY = 0x20,
    CONTROL_CLOCK_ON = 1
};

void board_uart_write(const void *bytes, size_t size)
{
    UART_GLOBAL_CONTROL = CONTROL_CLOCK_ON;
    for (const uint8_t *byte = bytes; size; size--) {
        while (!(UART_LINE_STATUS & STATUS_TRANSMIT_EMPTY))
            continue;
        UART_DATA = *byte++;
    }
}

void board_exit(int status)
{
    board_print_status(status);
    for (;;)
        __asm__ volatile("hlt;");
}
