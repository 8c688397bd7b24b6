/* The clock and devices of the BF537. The simulator counts cycles, and gives them no length. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_UART_BASE 0xffc00400u
#define BOARD_TIMER_HZ 50000000u
#define BOARD_CYCLE_HZ BOARD_TIMER_HZ

#endif
