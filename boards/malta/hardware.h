/* The clock and devices of the Malta board. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_WAIT_INSTRUCTION "wait"
#define BOARD_UART_BASE 0xb80003f8u
#define BOARD_TIMER_HZ 166666667u /* QEMU rounds Count's period down to 6 ns */
#define BOARD_CYCLE_HZ BOARD_TIMER_HZ

#endif
