/* The clock and devices of the micro:bit. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_CPU_HZ 16000000u
#define BOARD_UART_BASE 0x40002000u

/* Two nRF51 timers, which count at BOARD_CPU_HZ. */
#define BOARD_TIMER0_BASE 0x40008000u
#define BOARD_TIMER0_IRQ 8
#define BOARD_TIMER0_HANDLER IRQ8_Handler
#define BOARD_TIMER1_BASE 0x40009000u
#define BOARD_TIMER1_IRQ 9
#define BOARD_TIMER1_HANDLER IRQ9_Handler

#endif
