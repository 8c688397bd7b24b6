/* The clock and devices of the MPS2 with the AN385 image. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_CPU_HZ 25000000u
#define BOARD_TIMER_HZ BOARD_CPU_HZ
#define BOARD_WAIT_INSTRUCTION "wfi"
#define BOARD_UART_BASE 0x40004000u
#define BOARD_WATCHDOG_BASE 0x40008000u /* CMSDK; raises NMI */
#define BOARD_DUAL_TIMER_BASE 0x40002000u

/* Two CMSDK timers, which count at BOARD_CPU_HZ. */
#define BOARD_TIMER0_BASE 0x40000000u
#define BOARD_TIMER0_IRQ 8
#define BOARD_TIMER0_HANDLER IRQ8_Handler
#define BOARD_TIMER1_BASE 0x40001000u
#define BOARD_TIMER1_IRQ 9
#define BOARD_TIMER1_HANDLER IRQ9_Handler

#endif
