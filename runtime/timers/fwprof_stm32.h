/*
 * A TIM of an STM32: basic or general, of 16 or 32 bits. fwprof_chip.h says what is defined.
 * After the chip's CMSIS header, such as stm32f4xx.h or CubeMX's main.h:
 *
 *     FWPROF_STM32_TIMER(timer, TIM7)
 *
 * With no header, FWPROF_STM32_TIMER_AT takes the numbers from the reference manual.
 */
#ifndef FWPROF_STM32_H
#define FWPROF_STM32_H

#include "fwprof_chip.h"

/*
 * The timer's ticks in a second. The prescaler follows the bus's clock, so this holds when that
 * changes, as far as it divides it. More shows shorter stretches of masked interrupts.
 */
#ifndef FWPROF_STM32_HZ
#define FWPROF_STM32_HZ 1000000
#endif
#if FWPROF_STM32_HZ < 10000
#error "FWPROF_STM32_HZ must be 10000 or more, for a prescaler of 16 bits to reach it"
#endif

/* RM0090, "Basic timers". Every other TIM has these registers too. */
enum {
    FWPROF_STM32_CR1 = 0x00,
    FWPROF_STM32_DIER = 0x0c,
    FWPROF_STM32_SR = 0x10,
    FWPROF_STM32_EGR = 0x14,
    FWPROF_STM32_CNT = 0x24,
    FWPROF_STM32_PSC = 0x28,
    FWPROF_STM32_ARR = 0x2c,

    FWPROF_STM32_COUNT = 1,         /* CR1's CEN */
    FWPROF_STM32_ONLY_OVERFLOW = 4, /* CR1's URS */
    FWPROF_STM32_UPDATE = 1         /* DIER's UIE, and EGR's UG */
};

struct fwprof_stm32 {
    struct fwprof_timer_registers registers;
    unsigned irq;
    uintptr_t base;
    /* RCC's registers that give it a clock, and keep that on in sleep. They may be the same. */
    volatile uint32_t *run_clock;
    volatile uint32_t *sleep_clock;
    uint32_t clock_mask;
    uint32_t (*input_hz)(void);
};

#define FWPROF_STM32(name) FWPROF_CHIP_REGISTER(chip->base, FWPROF_STM32_##name)

FWPROF_CHIP_INLINE bool fwprof_stm32_is_taken(const struct fwprof_stm32 *chip)
{
    return *chip->run_clock & chip->clock_mask && FWPROF_STM32(CR1) & FWPROF_STM32_COUNT;
}

FWPROF_CHIP_INLINE bool fwprof_stm32_is_ours(const struct fwprof_stm32 *chip)
{
    return FWPROF_STM32(CR1) == (FWPROF_STM32_COUNT | FWPROF_STM32_ONLY_OVERFLOW) &&
           FWPROF_STM32(DIER) == FWPROF_STM32_UPDATE &&
           FWPROF_STM32(ARR) == ~chip->registers.absent_bits;
}

/* It counts up through its whole range, so after an overflow its value is the handler's delay. */
FWPROF_CHIP_INLINE void fwprof_stm32_open(const struct fwprof_stm32 *chip)
{
    fwprof_chip_modify(chip->run_clock, 0, chip->clock_mask);
    fwprof_chip_modify(chip->sleep_clock, 0, chip->clock_mask);
    /* The timer ignores stores until its clock has arrived. */
    (void)*chip->run_clock;
    FWPROF_STM32(ARR) = ~chip->registers.absent_bits;
    FWPROF_STM32(DIER) = FWPROF_STM32_UPDATE;
    FWPROF_STM32(CR1) = FWPROF_STM32_COUNT | FWPROF_STM32_ONLY_OVERFLOW;
}

/* By steps, which are seldom needed, because a division would call libgcc on a Cortex-M0. */
FWPROF_CHIP_INLINE void fwprof_stm32_follow_clock(const struct fwprof_stm32 *chip)
{
    const uint32_t hz = FWPROF_STM32_HZ;
    uint32_t input = chip->input_hz();
    uint32_t old = FWPROF_STM32(PSC);
    uint32_t prescaler = old;
    while (prescaler && prescaler * hz + hz / 2 > input)
        prescaler--;
    while ((prescaler + 1) * hz + hz / 2 <= input)
        prescaler++;
    if (prescaler != old) {
        FWPROF_STM32(PSC) = prescaler;
        FWPROF_STM32(EGR) = FWPROF_STM32_UPDATE;
    }
}

FWPROF_CHIP_INLINE void fwprof_stm32_arm(const struct fwprof_stm32 *chip, uint32_t ticks)
{
    fwprof_stm32_follow_clock(chip);
    FWPROF_STM32(CNT) = 0;
    fwprof_chip_clear(&chip->registers, chip->irq);
    FWPROF_STM32(CNT) = -ticks & ~chip->registers.absent_bits;
}

FWPROF_CHIP_INLINE void fwprof_stm32_close(const struct fwprof_stm32 *chip)
{
    FWPROF_STM32(CR1) = 0;
    FWPROF_STM32(DIER) = 0;
}

#define FWPROF_STM32_LONGEST(bits) (UINT32_MAX >> (32 - (bits)))

#define FWPROF_STM32_DEFINE(name, handler, base, irq, bits, run_clock, sleep_clock, bit, input) \
    FWPROF_NO_HOOKS static uint32_t name##_input_hz(void)                                       \
    {                                                                                           \
        return input;                                                                           \
    }                                                                                           \
    static const struct fwprof_stm32 name##_chip = {                                            \
        {FWPROF_CHIP_ADDRESS(base, FWPROF_STM32_SR), 0,                                         \
         FWPROF_CHIP_ADDRESS(base, FWPROF_STM32_CNT), NULL, ~FWPROF_STM32_LONGEST(bits), NULL}, \
        irq,                                                                                    \
        base,                                                                                   \
        FWPROF_CHIP_ADDRESS(run_clock, 0),                                                      \
        FWPROF_CHIP_ADDRESS(sleep_clock, 0),                                                    \
        1u << (bit),                                                                            \
        name##_input_hz};                                                                       \
    FWPROF_CHIP_TIMER(name, fwprof_stm32, FWPROF_STM32_HZ, FWPROF_STM32_LONGEST(bits), 0, 0)    \
    FWPROF_OVERFLOW_HANDLER(handler, name##_chip.registers)

/*
 * With no header. Its clock is enabled by that `bit` of RCC's register at the address `enable`, and
 * runs at `input_hz`, which may be a variable. For TIM7 of an STM32F407 at full speed:
 *
 *     FWPROF_STM32_TIMER_AT(timer, TIM7_IRQHandler, 0x40001400, 55, 16, 0x40023840, 5, 84000000)
 */
#define FWPROF_STM32_TIMER_AT(name, handler, base, irq, bits, enable, bit, input_hz)  \
    FWPROF_CHIP_REQUIRE((bits) == 16 || (bits) == 32, name##_must_have_16_or_32_bits) \
    FWPROF_STM32_DEFINE(name, handler, base, irq, bits, enable, enable, bit, input_hz)

#include "fwprof_stm32_rcc.h"

#endif
