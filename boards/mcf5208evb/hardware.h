/* The clock and devices of the MCF5208. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_WAIT_INSTRUCTION "stop #0x2000"
#define BOARD_UART_BASE 0xfc060000u
#define BOARD_INTC_BASE 0xfc048000u

/* Two 16-bit PITs. The profiler divides their 83.3 MHz by 32. */
#define BOARD_TIMER_HZ 2604167u
#define BOARD_TIMER0_BASE 0xfc080000u
#define BOARD_TIMER0_IRQ 4
#define BOARD_TIMER1_BASE 0xfc084000u
#define BOARD_TIMER1_IRQ 5

#endif
