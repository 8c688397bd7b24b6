/*
 * What the ready-made timers share. Each family's header has macros that define, in one line at
 * file scope and with no semicolon:
 *
 *   NAME      a struct fwprof_timer, for the configuration's `timer`
 *   NAME_hz   a constant, for its `clock_hz`
 *   and the timer's interrupt handler.
 */
#ifndef FWPROF_CHIP_H
#define FWPROF_CHIP_H

#include "../include/fwprof.h"
#include "../include/fwprof_priority.h"

#ifndef FWPROF_TIMER_HANDLER
#error "fwprof's ready-made timers are for Cortex-M; other CPUs have fwprof_cpu_timer"
#endif

#define FWPROF_CHIP_INLINE __attribute__((no_instrument_function, always_inline)) static inline
#define FWPROF_CHIP_ADDRESS(base, offset) ((volatile uint32_t *)(uintptr_t)((base) + (offset)))
#define FWPROF_CHIP_REGISTER(base, offset) (*FWPROF_CHIP_ADDRESS(base, offset))
/* Fails to compile, and names the reason, unless the condition holds. */
#define FWPROF_CHIP_REQUIRE(condition, reason) typedef char reason[(condition) ? 1 : -1];

/* ARMv7-M Architecture Reference Manual, B3.4.3. ARMv6-M can only reach whole words of it. */
#define FWPROF_NVIC_ENABLE(irq) FWPROF_CHIP_REGISTER(0xe000e100u, (irq) / 32 * 4)
#define FWPROF_NVIC_DISABLE(irq) FWPROF_CHIP_REGISTER(0xe000e180u, (irq) / 32 * 4)
#define FWPROF_NVIC_CLEAR_PENDING(irq) FWPROF_CHIP_REGISTER(0xe000e280u, (irq) / 32 * 4)
#define FWPROF_NVIC_PRIORITIES(irq) FWPROF_CHIP_REGISTER(0xe000e400u, (irq) / 4 * 4)

/* Changes some bits of a register that an interrupt may also change. */
FWPROF_CHIP_INLINE void fwprof_chip_modify(volatile uint32_t *address, uint32_t mask, uint32_t bits)
{
    uint32_t state;
    __asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(state)::"memory");
    *address = (*address & ~mask) | bits;
    __asm__ volatile("msr primask, %0" ::"r"(state) : "memory");
}

FWPROF_CHIP_INLINE void fwprof_nvic_enable(unsigned irq)
{
#if FWPROF_TIMER_PRIORITY >= 0
    fwprof_chip_modify(&FWPROF_NVIC_PRIORITIES(irq), 0xffu << irq % 4 * 8,
                       (uint32_t)(FWPROF_TIMER_PRIORITY) << irq % 4 * 8);
#endif
    FWPROF_NVIC_ENABLE(irq) = 1u << irq % 32;
}

FWPROF_CHIP_INLINE void fwprof_nvic_disable(unsigned irq)
{
    FWPROF_NVIC_DISABLE(irq) = 1u << irq % 32;
}

/* Clears the interrupt in the timer, and then in the NVIC. */
FWPROF_CHIP_INLINE void fwprof_chip_clear(const struct fwprof_timer_registers *registers,
                                          unsigned irq)
{
    *registers->clear = registers->clear_value;
    /* Until the store has crossed the bus, the timer would make it pending again. */
    (void)*registers->clear;
    FWPROF_NVIC_CLEAR_PENDING(irq) = 1u << irq % 32;
}

/*
 * Defines the timer from NAME_chip, which has `registers` and `irq`, and from the family's
 * functions:
 *
 *   FAMILY_is_taken   whether anything runs the timer, the profiler included
 *   FAMILY_is_ours    whether it is as FAMILY_open left it
 *   FAMILY_open       sets it up
 *   FAMILY_arm        clears its interrupt, and makes it expire in so many ticks
 *   FAMILY_close      stops it
 *
 * Once a timer has been taken over, its interrupt is shut off, or the handler would go on writing
 * to it.
 */
#define FWPROF_CHIP_TIMER(name, family, hz, longest, shortest, slipping) \
    enum {                                                               \
        name##_hz = (hz)                                                 \
    };                                                                   \
    FWPROF_NO_HOOKS static bool name##_is_taken(void)                    \
    {                                                                    \
        return family##_is_taken(&name##_chip);                          \
    }                                                                    \
    FWPROF_NO_HOOKS static bool name##_is_running(void)                  \
    {                                                                    \
        bool is_ours = family##_is_ours(&name##_chip);                   \
        if (!is_ours)                                                    \
            fwprof_nvic_disable(name##_chip.irq);                        \
        return is_ours;                                                  \
    }                                                                    \
    FWPROF_NO_HOOKS static void name##_start(uint32_t ticks)             \
    {                                                                    \
        bool is_first = !name##_is_taken();                              \
        if (is_first)                                                    \
            family##_open(&name##_chip);                                 \
        else if (!name##_is_running())                                   \
            return;                                                      \
        family##_arm(&name##_chip, ticks);                               \
        if (is_first)                                                    \
            fwprof_nvic_enable(name##_chip.irq);                         \
    }                                                                    \
    FWPROF_NO_HOOKS static void name##_stop(void)                        \
    {                                                                    \
        fwprof_nvic_disable(name##_chip.irq);                            \
        family##_close(&name##_chip);                                    \
        fwprof_chip_clear(&name##_chip.registers, name##_chip.irq);      \
    }                                                                    \
    FWPROF_EXTERN const struct fwprof_timer name;                        \
    const struct fwprof_timer name = {name##_start,                      \
                                      name##_stop,                       \
                                      fwprof_compare_acknowledge,        \
                                      fwprof_compare_set_period,         \
                                      name##_is_running,                 \
                                      name##_is_taken,                   \
                                      longest,                           \
                                      shortest,                          \
                                      slipping,                          \
                                      fwprof_compare_elapsed,            \
                                      &name##_chip.registers};

#endif
