#include "board.h"

#define UART_CONTROL BOARD_REGISTER16(BOARD_UART_BASE + 0x08)
#define UART_DATA BOARD_REGISTER8(BOARD_UART_BASE + 0x0c)
#define UART_STATUS BOARD_REGISTER16(BOARD_UART_BASE + 0x10)
#define POWER_OFF BOARD_REGISTER16(0xa4000030)

enum {
    CONTROL_TRANSMIT = 0x20,
    STATUS_TRANSMIT_EMPTY = 0x20
};

void board_uart_write(const void *bytes, size_t size)
{
    UART_CONTROL = CONTROL_TRANSMIT;
    for (const uint8_t *byte = bytes; size; size--) {
        while (!(UART_STATUS & STATUS_TRANSMIT_EMPTY))
            continue;
        UART_DATA = *byte++;
    }
}

/* The core sleeps until QEMU has ended, so that instruction counts repeat. */
void board_exit(int status)
{
    board_print_status(status);
    POWER_OFF = 1;
    for (;;)
        __asm__ volatile("sleep");
}
