/* The clock and devices of QEMU's RISC-V virt board. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_WAIT_INSTRUCTION "wfi"
#define BOARD_UART_BASE 0x10000000u
#define BOARD_TIMER_HZ 10000000u
#define BOARD_SHARED_COUNTER BOARD_REGISTER32(0x0200bff8) /* mtime */
#define BOARD_CYCLE_HZ 1000000000u /* with -icount, QEMU's mcycle counts nanoseconds */

#endif
