/* The interrupt controller. Its registers are used as words, which is all that ARMv6-M allows. */
#ifndef BOARD_NVIC_H
#define BOARD_NVIC_H

#include "register.h"

#define NVIC_ENABLE BOARD_REGISTER32(0xe000e100)
#define NVIC_DISABLE BOARD_REGISTER32(0xe000e180)
#define NVIC_CLEAR_PENDING BOARD_REGISTER32(0xe000e280)
#define NVIC_PRIORITIES(irq) BOARD_REGISTER32(0xe000e400 + (irq) / 4 * 4)

/* Enables an interrupt below 32, not pending, at the highest priority. */
static inline void nvic_enable_urgent(unsigned irq)
{
    NVIC_PRIORITIES(irq) &= ~(0xffu << irq % 4 * 8);
    NVIC_CLEAR_PENDING = 1u << irq;
    NVIC_ENABLE = 1u << irq;
}

static inline void nvic_disable(unsigned irq)
{
    NVIC_DISABLE = 1u << irq;
    NVIC_CLEAR_PENDING = 1u << irq;
}

#endif
