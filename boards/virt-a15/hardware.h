/* The clocks and devices of QEMU's Arm virt board. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_WAIT_INSTRUCTION "wfi"
#define BOARD_UART_BASE 0x09000000u
#define BOARD_TIMER_HZ 62500000u
#define BOARD_CYCLE_HZ 1000000000u

#endif
