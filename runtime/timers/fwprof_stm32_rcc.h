/* The part of fwprof_stm32.h that finds a TIM's clock from the names in the chip's CMSIS header. */
#ifndef FWPROF_STM32_RCC_H
#define FWPROF_STM32_RCC_H

/*
 * The registers that enable the clocks of APB1 and APB2: in run mode, and then in sleep. A family
 * with no second pair has the first again.
 */
#if defined(STM32F0) || defined(STM32F1) || defined(STM32F3)
#define FWPROF_RCC_CLOCKS APB1ENR, APB2ENR, APB1ENR, APB2ENR
#elif defined(STM32F2) || defined(STM32F4) || defined(STM32F7) || defined(STM32L1)
#define FWPROF_RCC_CLOCKS APB1ENR, APB2ENR, APB1LPENR, APB2LPENR
#elif defined(STM32L0)
#define FWPROF_RCC_CLOCKS APB1ENR, APB2ENR, APB1SMENR, APB2SMENR
#elif defined(STM32C0) || defined(STM32G0) || defined(STM32U0)
#define FWPROF_RCC_CLOCKS APBENR1, APBENR2, APBSMENR1, APBSMENR2
#elif defined(STM32H7RS)
#define FWPROF_RCC_CLOCKS APB1ENR1, APB2ENR, APB1LPENR1, APB2LPENR
#elif defined(STM32H5) || defined(STM32H7)
#define FWPROF_RCC_CLOCKS APB1LENR, APB2ENR, APB1LLPENR, APB2LPENR
#elif defined(STM32U3)
#define FWPROF_RCC_CLOCKS APB1ENR1, APB2ENR, APB1SLPENR1, APB2SLPENR
#elif defined(STM32G4) || defined(STM32L4) || defined(STM32L5) || defined(STM32U5) || \
    defined(STM32WB) || defined(STM32WBA) || (defined(STM32WL) && !defined(CORE_CM0PLUS))
#define FWPROF_RCC_CLOCKS APB1ENR1, APB2ENR, APB1SMENR1, APB2SMENR
#endif

#if defined(FWPROF_RCC_CLOCKS) && defined(RCC)

/* The value of a field, by the names of its register and of itself. */
#define FWPROF_RCC_FIELD(word, field) \
    ((RCC->word & RCC_##word##_##field) / (RCC_##word##_##field & -RCC_##word##_##field))

#if defined(RCC_D2CFGR_D2PPRE1)
#define FWPROF_RCC_PPRE(bus) FWPROF_RCC_FIELD(D2CFGR, D2PPRE##bus)
#elif defined(RCC_CDCFGR2_CDPPRE1)
#define FWPROF_RCC_PPRE(bus) FWPROF_RCC_FIELD(CDCFGR2, CDPPRE##bus)
#elif defined(RCC_APBCFGR_PPRE1)
#define FWPROF_RCC_PPRE(bus) FWPROF_RCC_FIELD(APBCFGR, PPRE##bus)
#elif defined(RCC_CFGR2_PPRE1)
#define FWPROF_RCC_PPRE(bus) FWPROF_RCC_FIELD(CFGR2, PPRE##bus)
#elif defined(RCC_CFGR_PPRE1)
#define FWPROF_RCC_PPRE(bus) FWPROF_RCC_FIELD(CFGR, PPRE##bus)
#else
#define FWPROF_RCC_PPRE(bus) FWPROF_RCC_FIELD(CFGR, PPRE)
#endif

/* Only a Cortex-M7 of an H7 runs faster than the AHB. */
#if defined(RCC_D1CFGR_HPRE) && !defined(CORE_CM4)
#define FWPROF_RCC_HPRE FWPROF_RCC_FIELD(D1CFGR, HPRE)
#elif defined(RCC_CDCFGR1_HPRE)
#define FWPROF_RCC_HPRE FWPROF_RCC_FIELD(CDCFGR1, HPRE)
#elif defined(RCC_BMCFGR_BMPRE)
#define FWPROF_RCC_HPRE FWPROF_RCC_FIELD(BMCFGR, BMPRE)
#else
#define FWPROF_RCC_HPRE 0
#endif

#if defined(RCC_DCKCFGR_TIMPRE)
#define FWPROF_RCC_TIMPRE FWPROF_RCC_FIELD(DCKCFGR, TIMPRE)
#elif defined(RCC_DCKCFGR1_TIMPRE)
#define FWPROF_RCC_TIMPRE FWPROF_RCC_FIELD(DCKCFGR1, TIMPRE)
#elif defined(RCC_CFGR_TIMPRE)
#define FWPROF_RCC_TIMPRE FWPROF_RCC_FIELD(CFGR, TIMPRE)
#elif defined(RCC_CFGR1_TIMPRE)
#define FWPROF_RCC_TIMPRE FWPROF_RCC_FIELD(CFGR1, TIMPRE)
#else
#define FWPROF_RCC_TIMPRE 0
#endif

/* A timer runs at twice its bus's clock, or with TIMPRE four times; but never above the AHB's. */
FWPROF_CHIP_INLINE uint32_t fwprof_stm32_input_hz(bool on_apb2)
{
    /* HPRE divides by 2 from 8 up, and has no 32. PPRE divides by 2 from 4 up. */
    uint32_t hpre = (uint32_t)FWPROF_RCC_HPRE;
    uint32_t ahb_hz = SystemCoreClock >> (hpre < 8 ? 0 : hpre - 7 + (hpre >= 12));
    uint32_t ppre1 = (uint32_t)FWPROF_RCC_PPRE(1), ppre2 = (uint32_t)FWPROF_RCC_PPRE(2);
    uint32_t ppre = on_apb2 ? ppre2 : ppre1;
    uint32_t last_undivided = 4 + (uint32_t)FWPROF_RCC_TIMPRE;
    return ppre > last_undivided ? ahb_hz >> (ppre - last_undivided) : ahb_hz;
}

/* A timer's bit in RCC is its place on its bus, in kilobytes; but for these two. */
#define FWPROF_STM32_PLACE(base) ((base) % 0x10000 / 0x400)
#define FWPROF_STM32_PAST_APB1(base) ((base) % 0x10000000 >= 0x10000)
#if defined(RCC_APBENR2_TIM14EN)
#define FWPROF_STM32_ON_APB2(base) (FWPROF_STM32_PAST_APB1(base) || (base) == TIM14_BASE)
#define FWPROF_STM32_BIT(base) \
    ((base) == TIM14_BASE ? RCC_APBENR2_TIM14EN_Pos : FWPROF_STM32_PLACE(base))
#elif defined(RCC_APB2ENR_TIM19EN)
#define FWPROF_STM32_ON_APB2(base) FWPROF_STM32_PAST_APB1(base)
#define FWPROF_STM32_BIT(base) \
    ((base) == TIM19_BASE ? RCC_APB2ENR_TIM19EN_Pos : FWPROF_STM32_PLACE(base))
#else
#define FWPROF_STM32_ON_APB2(base) FWPROF_STM32_PAST_APB1(base)
#define FWPROF_STM32_BIT(base) FWPROF_STM32_PLACE(base)
#endif

/* Some headers know only a timer's non-secure address. */
#ifdef IS_TIM_32B_COUNTER_INSTANCE
#define FWPROF_STM32_BITS(base) \
    (__extension__(IS_TIM_32B_COUNTER_INSTANCE((TIM_TypeDef *)((base) & ~0x10000000u))) ? 32 : 16)
#else
#define FWPROF_STM32_BITS(base) 16
#endif

#define FWPROF_RCC_ADDRESS(base, apb1, apb2) \
    (RCC_BASE +                              \
     (FWPROF_STM32_ON_APB2(base) ? offsetof(RCC_TypeDef, apb2) : offsetof(RCC_TypeDef, apb1)))

#define FWPROF_STM32_WITH(name, handler, base, irq, run1, run2, sleep1, sleep2)           \
    FWPROF_CHIP_REQUIRE(FWPROF_STM32_BIT(base) < 32, name##_needs_FWPROF_STM32_TIMER_AT)  \
    FWPROF_STM32_DEFINE(name, handler, base, irq, FWPROF_STM32_BITS(base),                \
                        FWPROF_RCC_ADDRESS(base, run1, run2),                             \
                        FWPROF_RCC_ADDRESS(base, sleep1, sleep2), FWPROF_STM32_BIT(base), \
                        fwprof_stm32_input_hz(FWPROF_STM32_ON_APB2(base)))
#define FWPROF_STM32_EXPAND(...) FWPROF_STM32_WITH(__VA_ARGS__)
/* By the timer's address, and its interrupt's number. */
#define FWPROF_STM32_TIMER_AS(name, handler, base, irq) \
    FWPROF_STM32_EXPAND(name, handler, base, irq, FWPROF_RCC_CLOCKS)

#else

#define FWPROF_STM32_TIMER_AS(name, handler, base, irq) \
    FWPROF_CHIP_REQUIRE(0, include_the_CMSIS_header_first_or_use_FWPROF_STM32_TIMER_AT)

#endif

#define FWPROF_STM32_TIMER(name, tim) \
    FWPROF_STM32_TIMER_AS(name, tim##_IRQHandler, tim##_BASE, tim##_IRQn)
/* Where its interrupt has another name, such as TIM6_DAC. Nothing else may use that interrupt. */
#define FWPROF_STM32_SHARED_TIMER(name, tim, interrupt) \
    FWPROF_STM32_TIMER_AS(name, interrupt##_IRQHandler, tim##_BASE, interrupt##_IRQn)

#endif
