/*
 * An alarm of the RP2040's or the RP2350's microsecond timer. fwprof_chip.h says what is defined.
 *
 *     FWPROF_RP2040_TIMER(timer, 1)
 *
 * It also defines NAME_clock, a struct fwprof_clock for events, which runs in sleep.
 *
 * The timer must be out of reset and ticking, as the pico-sdk leaves it. The count and the other
 * alarms are left alone. The core that calls fwprof_start is the one that is sampled.
 */
#ifndef FWPROF_RP2_H
#define FWPROF_RP2_H

/* With CMSIS, the pico-sdk renames its handlers by macros. */
#ifdef LIB_CMSIS_CORE
#include "pico.h"
#endif
#include "fwprof_chip.h"

/* RP2040 Datasheet, 4.6 and 2.1.2; RP2350 Datasheet, 12.8. */
enum {
    FWPROF_RP2040_BASE = 0x40054000,
    FWPROF_RP2040_INTR = 0x34,
    FWPROF_RP2350_BASE = 0x400b0000,
    FWPROF_RP2350_STRIDE = 0x8000,
    FWPROF_RP2350_INTR = 0x3c,

    FWPROF_RP2_ALARM0 = 0x10,
    FWPROF_RP2_ARMED = 0x20,
    FWPROF_RP2_TIMERAWL = 0x28,
    FWPROF_RP2_INTE_FROM_INTR = 4,
    /* Added to a register's address, for a store that sets or clears only the given bits. */
    FWPROF_RP2_SET = 0x2000,
    FWPROF_RP2_CLEAR = 0x3000,

    FWPROF_RP2_ALARMS = 4,
    FWPROF_RP2_HZ = 1000000,
    /* Half of it outlasts a handler that runs from flash, and misses the cache all the way. */
    FWPROF_RP2_SHORTEST_PERIOD = 100
};

struct fwprof_rp2 {
    struct fwprof_timer_registers registers;
    unsigned irq;
    uintptr_t armed;
    uintptr_t inte;
};

#define FWPROF_RP2_BIT (chip->registers.clear_value)

FWPROF_CHIP_INLINE bool fwprof_rp2_is_ours(const struct fwprof_rp2 *chip)
{
    return FWPROF_CHIP_REGISTER(chip->inte, 0) & FWPROF_RP2_BIT;
}

FWPROF_CHIP_INLINE bool fwprof_rp2_is_taken(const struct fwprof_rp2 *chip)
{
    return fwprof_rp2_is_ours(chip) || FWPROF_CHIP_REGISTER(chip->armed, 0) & FWPROF_RP2_BIT;
}

FWPROF_CHIP_INLINE void fwprof_rp2_open(const struct fwprof_rp2 *chip)
{
    FWPROF_CHIP_REGISTER(chip->inte, FWPROF_RP2_SET) = FWPROF_RP2_BIT;
}

/* An alarm that is set in the past waits for the count to come round, which takes 72 minutes. */
FWPROF_CHIP_INLINE void fwprof_rp2_arm(const struct fwprof_rp2 *chip, uint32_t ticks)
{
    for (;; ticks *= 2) {
        FWPROF_CHIP_REGISTER(chip->armed, 0) = FWPROF_RP2_BIT;
        fwprof_chip_clear(&chip->registers, chip->irq);
        uint32_t began = *chip->registers.count;
        *chip->registers.compare = began + ticks;
        if (*chip->registers.count - began < ticks)
            return;
    }
}

FWPROF_CHIP_INLINE void fwprof_rp2_close(const struct fwprof_rp2 *chip)
{
    FWPROF_CHIP_REGISTER(chip->inte, FWPROF_RP2_CLEAR) = FWPROF_RP2_BIT;
    FWPROF_CHIP_REGISTER(chip->armed, 0) = FWPROF_RP2_BIT;
}

#define FWPROF_RP2_TIMER(name, handler, base, intr, alarm)                                         \
    static const struct fwprof_rp2 name##_chip = {                                                 \
        {FWPROF_CHIP_ADDRESS(base, intr), 1u << (alarm) % FWPROF_RP2_ALARMS,                       \
         FWPROF_CHIP_ADDRESS(base, FWPROF_RP2_TIMERAWL),                                           \
         FWPROF_CHIP_ADDRESS(base, FWPROF_RP2_ALARM0 + (alarm) % FWPROF_RP2_ALARMS * 4), 0, NULL}, \
        alarm,                                                                                     \
        (base) + FWPROF_RP2_ARMED,                                                                 \
        (base) + (intr) + FWPROF_RP2_INTE_FROM_INTR};                                              \
    FWPROF_EXTERN const struct fwprof_clock name##_clock;                                          \
    const struct fwprof_clock name##_clock = {                                                     \
        FWPROF_CHIP_ADDRESS(base, FWPROF_RP2_TIMERAWL), NULL, FWPROF_RP2_HZ, 32, false, NULL};     \
    FWPROF_CHIP_TIMER(name, fwprof_rp2, FWPROF_RP2_HZ, 0, FWPROF_RP2_SHORTEST_PERIOD, 0)           \
    FWPROF_COMPARE_HANDLER(handler, name##_chip.registers)

/* An alarm goes by the number of its interrupt. On the RP2350, 4 to 7 are those of TIMER1. */
#define FWPROF_RP2040_TIMER_AS(name, handler, alarm)                       \
    FWPROF_CHIP_REQUIRE((alarm) <= 3, name##_must_be_one_of_alarms_0_to_3) \
    FWPROF_RP2_TIMER(name, handler, FWPROF_RP2040_BASE, FWPROF_RP2040_INTR, alarm)

#define FWPROF_RP2350_TIMER_AS(name, handler, alarm)                                          \
    FWPROF_CHIP_REQUIRE((alarm) <= 7, name##_must_be_one_of_alarms_0_to_7)                    \
    FWPROF_RP2_TIMER(name, handler,                                                           \
                     FWPROF_RP2350_BASE + (alarm) / FWPROF_RP2_ALARMS * FWPROF_RP2350_STRIDE, \
                     FWPROF_RP2350_INTR, alarm)

/* The same, with the handler's name as the pico-sdk has it. */
#define FWPROF_RP2_HANDLER(alarm) isr_irq##alarm
#define FWPROF_RP2040_TIMER(name, alarm) \
    FWPROF_RP2040_TIMER_AS(name, FWPROF_RP2_HANDLER(alarm), alarm)
#define FWPROF_RP2350_TIMER(name, alarm) \
    FWPROF_RP2350_TIMER_AS(name, FWPROF_RP2_HANDLER(alarm), alarm)

#endif
