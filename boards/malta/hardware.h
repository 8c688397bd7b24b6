/* The clock and devices of the Malta board. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_WAIT_INSTRUCTION "wait"
#define BOARD_UART_BASE 0xb80003f8u
#define BOARD_TIMER_HZ 160000000u /* Count runs at half the CPU's clock */
#define BOARD_CYCLE_HZ BOARD_TIMER_HZ

#endif
