/* The clock and devices of the SH7751R. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_WAIT_INSTRUCTION "sleep"
#define BOARD_UART_BASE 0xffe80000u
#define BOARD_TIMER_HZ 15000000u /* the peripheral clock over four */
#define BOARD_CYCLE_HZ BOARD_TIMER_HZ

#endif
