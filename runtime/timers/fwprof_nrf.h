/*
 * A TIMER of Nordic's nRF chips. fwprof_chip.h says what is defined.
 *
 *     FWPROF_NRF52_TIMER(timer, 4)
 */
#ifndef FWPROF_NRF_H
#define FWPROF_NRF_H

#include "fwprof_chip.h"

/* nRF52840 Product Specification, "TIMER". Channel 0 compares, and channel 1 reads the count. */
enum {
    FWPROF_NRF_TASKS_START = 0x000,
    FWPROF_NRF_TASKS_STOP = 0x004,
    FWPROF_NRF_TASKS_CLEAR = 0x00c,
    FWPROF_NRF_TASKS_SHUTDOWN = 0x010,
    FWPROF_NRF_TASKS_CAPTURE1 = 0x044,
    FWPROF_NRF_EVENTS_COMPARE0 = 0x140,
    FWPROF_NRF_SHORTS = 0x200,
    FWPROF_NRF_INTENSET = 0x304,
    FWPROF_NRF_INTENCLR = 0x308,
    FWPROF_NRF_MODE = 0x504,
    FWPROF_NRF_BITMODE = 0x508,
    FWPROF_NRF_PRESCALER = 0x510,
    FWPROF_NRF_CC0 = 0x540,
    FWPROF_NRF_CC1 = 0x544,

    FWPROF_NRF_ON_COMPARE0 = 1 << 16,
    FWPROF_NRF_16_BITS = 0,
    FWPROF_NRF_32_BITS = 3,
    FWPROF_NRF_HZ = 16000000,
    /* So that 16 bits last for 65 ms. */
    FWPROF_NRF_NARROW_PRESCALER = 4,
    FWPROF_NRF52_TIMER0 = 0x40008000,
    FWPROF_NRF52_TIMER3 = 0x4001a000,
    FWPROF_NRF52_TIMER4 = 0x4001b000,
    /* Each peripheral has a page, whose number is that of its interrupt. */
    FWPROF_NRF_PAGE = 0x1000
};

struct fwprof_nrf {
    struct fwprof_timer_registers registers;
    unsigned irq;
    uintptr_t base;
    uint32_t prescaler;
};

#define FWPROF_NRF(name) FWPROF_CHIP_REGISTER(chip->base, FWPROF_NRF_##name)

/* No register says whether it counts, so a timer that only drives PPI passes for free. */
FWPROF_CHIP_INLINE bool fwprof_nrf_is_taken(const struct fwprof_nrf *chip)
{
    return FWPROF_NRF(INTENSET) || FWPROF_NRF(SHORTS);
}

FWPROF_CHIP_INLINE bool fwprof_nrf_is_ours(const struct fwprof_nrf *chip)
{
    return FWPROF_NRF(INTENSET) == FWPROF_NRF_ON_COMPARE0 && !FWPROF_NRF(SHORTS) &&
           FWPROF_NRF(PRESCALER) == chip->prescaler;
}

FWPROF_CHIP_INLINE void fwprof_nrf_open(const struct fwprof_nrf *chip)
{
    FWPROF_NRF(TASKS_STOP) = 1;
    FWPROF_NRF(MODE) = 0;
    FWPROF_NRF(BITMODE) = chip->registers.absent_bits ? FWPROF_NRF_16_BITS : FWPROF_NRF_32_BITS;
    FWPROF_NRF(PRESCALER) = chip->prescaler;
    FWPROF_NRF(INTENSET) = FWPROF_NRF_ON_COMPARE0;
}

FWPROF_CHIP_INLINE void fwprof_nrf_arm(const struct fwprof_nrf *chip, uint32_t ticks)
{
    FWPROF_NRF(TASKS_STOP) = 1;
    FWPROF_NRF(TASKS_CLEAR) = 1;
    FWPROF_NRF(CC0) = ticks;
    fwprof_chip_clear(&chip->registers, chip->irq);
    FWPROF_NRF(TASKS_START) = 1;
}

FWPROF_CHIP_INLINE void fwprof_nrf_close(const struct fwprof_nrf *chip)
{
    FWPROF_NRF(INTENCLR) = FWPROF_NRF_ON_COMPARE0;
    FWPROF_NRF(TASKS_STOP) = 1;
    /* Or an nRF52 would go on drawing current (its anomaly 78). Later chips lack this task. */
    if (chip->base <= FWPROF_NRF52_TIMER4)
        FWPROF_NRF(TASKS_SHUTDOWN) = 1;
}

#define FWPROF_NRF_PRESCALER_OF(bits) ((bits) == 32 ? 0 : FWPROF_NRF_NARROW_PRESCALER)
#define FWPROF_NRF_LONGEST(bits) (UINT32_MAX >> (32 - (bits)))

/* Any TIMER whose clock is 16 MHz, as on an nRF53, nRF54L or nRF91. It has 16 or 32 `bits`. */
#define FWPROF_NRF_TIMER(name, handler, base, bits)                                            \
    FWPROF_CHIP_REQUIRE((bits) == 16 || (bits) == 32, name##_must_have_16_or_32_bits)          \
    static const struct fwprof_nrf name##_chip = {                                             \
        {FWPROF_CHIP_ADDRESS(base, FWPROF_NRF_EVENTS_COMPARE0), 0,                             \
         FWPROF_CHIP_ADDRESS(base, FWPROF_NRF_CC1), FWPROF_CHIP_ADDRESS(base, FWPROF_NRF_CC0), \
         ~FWPROF_NRF_LONGEST(bits), FWPROF_CHIP_ADDRESS(base, FWPROF_NRF_TASKS_CAPTURE1)},     \
        (base) / FWPROF_NRF_PAGE % 512,                                                        \
        base,                                                                                  \
        FWPROF_NRF_PRESCALER_OF(bits)};                                                        \
    FWPROF_CHIP_TIMER(name, fwprof_nrf, FWPROF_NRF_HZ >> FWPROF_NRF_PRESCALER_OF(bits),        \
                      FWPROF_NRF_LONGEST(bits), 0, 0)                                          \
    FWPROF_CAPTURE_HANDLER(handler, name##_chip.registers)

#define FWPROF_NRF52_BASE(number)                                  \
    ((number) < 3 ? FWPROF_NRF52_TIMER0 + (number)*FWPROF_NRF_PAGE \
                  : FWPROF_NRF52_TIMER3 + ((number)-3) * FWPROF_NRF_PAGE)
#define FWPROF_NRF_HANDLER(number) TIMER##number##_IRQHandler

#define FWPROF_NRF51_TIMER(name, number)                                          \
    FWPROF_CHIP_REQUIRE((number) <= 2, name##_must_be_one_of_timers_0_to_2)       \
    FWPROF_NRF_TIMER(name, FWPROF_NRF_HANDLER(number), FWPROF_NRF52_BASE(number), \
                     (number) ? 16 : 32)

#define FWPROF_NRF52_TIMER(name, number)                                    \
    FWPROF_CHIP_REQUIRE((number) <= 4, name##_must_be_one_of_timers_0_to_4) \
    FWPROF_NRF_TIMER(name, FWPROF_NRF_HANDLER(number), FWPROF_NRF52_BASE(number), 32)

#endif
