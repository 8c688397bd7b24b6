/* The clock and devices of the Versatile PB. */
#ifndef BOARD_HARDWARE_H
#define BOARD_HARDWARE_H

#include "register.h"

#define BOARD_UART_BASE 0x101f1000u
#define BOARD_VIC_BASE 0x10140000u

/* Two halves of two SP804 timers. */
#define BOARD_TIMER_HZ 1000000u
#define BOARD_TIMER0_BASE 0x101e2000u
#define BOARD_TIMER0_IRQ 4
#define BOARD_TIMER1_BASE 0x101e3000u
#define BOARD_TIMER1_IRQ 5

#endif
