/*
 * Arm's CMSDK APB timer, of the MPS2, MPS3 and Musca boards. fwprof_chip.h says what is defined.
 *
 *     FWPROF_CMSDK_TIMER(timer, TIMER1_IRQHandler, 0x40001000, 9, 25000000)
 */
#ifndef FWPROF_CMSDK_H
#define FWPROF_CMSDK_H

#include "fwprof_chip.h"

/* Cortex-M System Design Kit Technical Reference Manual, "APB timer". */
enum {
    FWPROF_CMSDK_CTRL = 0x0,
    FWPROF_CMSDK_VALUE = 0x4,
    FWPROF_CMSDK_RELOAD = 0x8,
    FWPROF_CMSDK_INTCLEAR = 0xc,

    FWPROF_CMSDK_ENABLE = 1,
    FWPROF_CMSDK_INTERRUPT = 8,
    /* From reading the counter to storing it. */
    FWPROF_CMSDK_SLIP = 2
};

struct fwprof_cmsdk {
    struct fwprof_timer_registers registers;
    unsigned irq;
    uintptr_t base;
};

#define FWPROF_CMSDK(name) FWPROF_CHIP_REGISTER(chip->base, FWPROF_CMSDK_##name)

FWPROF_CHIP_INLINE bool fwprof_cmsdk_is_taken(const struct fwprof_cmsdk *chip)
{
    return FWPROF_CMSDK(CTRL) & FWPROF_CMSDK_ENABLE;
}

FWPROF_CHIP_INLINE bool fwprof_cmsdk_is_ours(const struct fwprof_cmsdk *chip)
{
    return FWPROF_CMSDK(CTRL) == (FWPROF_CMSDK_ENABLE | FWPROF_CMSDK_INTERRUPT) &&
           FWPROF_CMSDK(RELOAD) == UINT32_MAX;
}

/* It counts down, and goes on from all ones, so its value tells how late the handler is. */
FWPROF_CHIP_INLINE void fwprof_cmsdk_open(const struct fwprof_cmsdk *chip)
{
    FWPROF_CMSDK(RELOAD) = UINT32_MAX;
    FWPROF_CMSDK(CTRL) = FWPROF_CMSDK_ENABLE | FWPROF_CMSDK_INTERRUPT;
}

FWPROF_CHIP_INLINE void fwprof_cmsdk_arm(const struct fwprof_cmsdk *chip, uint32_t ticks)
{
    FWPROF_CMSDK(VALUE) = UINT32_MAX;
    fwprof_chip_clear(&chip->registers, chip->irq);
    FWPROF_CMSDK(VALUE) = ticks;
}

FWPROF_CHIP_INLINE void fwprof_cmsdk_close(const struct fwprof_cmsdk *chip)
{
    FWPROF_CMSDK(CTRL) = 0;
}

/* `hz` is the clock of the timer's bus. */
#define FWPROF_CMSDK_TIMER(name, handler, base, irq, hz)               \
    static const struct fwprof_cmsdk name##_chip = {                   \
        {FWPROF_CHIP_ADDRESS(base, FWPROF_CMSDK_INTCLEAR), 1,          \
         FWPROF_CHIP_ADDRESS(base, FWPROF_CMSDK_RELOAD),               \
         FWPROF_CHIP_ADDRESS(base, FWPROF_CMSDK_VALUE), 0, NULL},      \
        irq,                                                           \
        base};                                                         \
    FWPROF_CHIP_TIMER(name, fwprof_cmsdk, hz, 0, 0, FWPROF_CMSDK_SLIP) \
    FWPROF_COMPARE_HANDLER(handler, name##_chip.registers)

#endif
