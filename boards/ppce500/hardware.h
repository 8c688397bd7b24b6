/* The clock and devices of QEMU's e500 board, where reset.S maps them. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_DEVICES 0xe0000000u
#define BOARD_UART_BASE (BOARD_DEVICES + 0x4500)
#define BOARD_TIMER_HZ 400000000u
#define BOARD_CYCLE_HZ BOARD_TIMER_HZ

#endif
