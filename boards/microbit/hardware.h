/* The clock and devices of the micro:bit. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_CPU_HZ 16000000u
#define BOARD_TIMER_HZ BOARD_CPU_HZ
#define BOARD_WAIT_INSTRUCTION "wfi"
#define BOARD_UART_BASE 0x40002000u

/* The profiler takes BOARD_TIMER1, so that is the nRF51's TIMER0: no other has 32 bits. */
#define BOARD_TIMER0_BASE 0x40009000u
#define BOARD_TIMER0_IRQ 9
#define BOARD_TIMER0_HANDLER IRQ9_Handler
#define BOARD_TIMER1_BASE 0x40008000u
#define BOARD_TIMER1_CAPTURES
#define BOARD_TIMER1_IRQ 8
#define BOARD_TIMER1_HANDLER IRQ8_Handler
#define BOARD_TIMER2_BASE 0x4000a000u

#endif
