#include "board.h"

#define UART_STATUS BOARD_REGISTER8(BOARD_UART_BASE + 0x4)
#define UART_COMMAND BOARD_REGISTER8(BOARD_UART_BASE + 0x8)
#define UART_DATA BOARD_REGISTER8(BOARD_UART_BASE + 0xc)

enum {
    STATUS_TRANSMIT_READY = 4,
    COMMAND_ENABLE_TRANSMIT = 4,
    SEMIHOSTING_EXIT = 0
};

void board_uart_write(const void *bytes, size_t size)
{
    UART_COMMAND = COMMAND_ENABLE_TRANSMIT;
    for (const uint8_t *byte = bytes; size; size--) {
        while (!(UART_STATUS & STATUS_TRANSMIT_READY))
            continue;
        UART_DATA = *byte++;
    }
}

void board_exit(int status)
{
    board_print_status(status);
    for (;;)
        __asm__ volatile("moveq %0, %%d0; .balignw 4, 0x4e71; nop; halt; .long 0x4e7bf000"
                         :
                         : "i"(SEMIHOSTING_EXIT)
                         : "d0");
}
