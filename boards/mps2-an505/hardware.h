/* The clock and devices of the MPS2 with the AN505 image, at their secure addresses. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_CPU_HZ 20000000u
#define BOARD_TIMER_HZ BOARD_CPU_HZ
#define BOARD_WAIT_INSTRUCTION "wfi"
#define BOARD_UART_BASE 0x50200000u
#define BOARD_WATCHDOG_BASE 0x50081000u /* CMSDK; raises NMI */
#define BOARD_DUAL_TIMER_BASE 0x50002000u

/* Two CMSDK timers, which count at BOARD_CPU_HZ. */
#define BOARD_TIMER0_BASE 0x50000000u
#define BOARD_TIMER0_IRQ 3
#define BOARD_TIMER0_HANDLER IRQ3_Handler
#define BOARD_TIMER1_BASE 0x50001000u
#define BOARD_TIMER1_IRQ 4
#define BOARD_TIMER1_HANDLER IRQ4_Handler

#endif
