/*
 * Defines fwprof_zephyr_timer and its handler, on the timer that the devicetree chooses as
 * fwprof,timer, or else on one that it leaves unused.
 */
#ifndef FWPROF_CHOOSE_TIMER_H
#define FWPROF_CHOOSE_TIMER_H

/* The kernel sets it, by its own numbering. */
#define FWPROF_TIMER_PRIORITY (-1)

#define IS_A(label, kind) DT_NODE_HAS_COMPAT(DT_NODELABEL(label), kind)
#define IS_SPARE(label, kind) (IS_A(label, kind) && !DT_NODE_HAS_STATUS(DT_NODELABEL(label), okay))

#if DT_HAS_CHOSEN(fwprof_timer)
#define TIMER_NODE DT_CHOSEN(fwprof_timer)
/* Radios take the lowest numbers. Code that uses nrfx has no node, but an option. */
#elif IS_SPARE(timer24, nordic_nrf_timer) && !defined(CONFIG_NRFX_TIMER24)
#define TIMER_NODE DT_NODELABEL(timer24)
#elif IS_SPARE(timer4, nordic_nrf_timer) && !defined(CONFIG_NRFX_TIMER4)
#define TIMER_NODE DT_NODELABEL(timer4)
#elif IS_SPARE(timer3, nordic_nrf_timer) && !defined(CONFIG_NRFX_TIMER3)
#define TIMER_NODE DT_NODELABEL(timer3)
#elif IS_SPARE(timer2, nordic_nrf_timer) && !defined(CONFIG_NRFX_TIMER2)
#define TIMER_NODE DT_NODELABEL(timer2)
/* TIM7 and TIM4 share their interrupts with other timers on some families, and these do not. */
#elif IS_SPARE(timers5, st_stm32_timers)
#define TIMER_NODE DT_NODELABEL(timers5)
#elif IS_SPARE(timers2, st_stm32_timers)
#define TIMER_NODE DT_NODELABEL(timers2)
#elif IS_SPARE(timers3, st_stm32_timers)
#define TIMER_NODE DT_NODELABEL(timers3)
#elif IS_A(timer1, arm_cmsdk_timer) && !defined(CONFIG_TIMER_TMR_CMSDK_APB)
#define TIMER_NODE DT_NODELABEL(timer1)
#endif

#if !defined(TIMER_NODE) && !defined(CONFIG_COUNTER_TIMER_RPI_PICO) && \
    (defined(CONFIG_SOC_RP2040) || defined(CONFIG_SOC_SERIES_RP2350))
#include "fwprof_rp2.h"
#define TIMER_IRQ 1
#ifdef CONFIG_SOC_RP2040
FWPROF_RP2040_TIMER_AS(fwprof_zephyr_timer, fwprof_zephyr_handler, TIMER_IRQ)
#else
FWPROF_RP2350_TIMER_AS(fwprof_zephyr_timer, fwprof_zephyr_handler, TIMER_IRQ)
#endif

#elif !defined(TIMER_NODE)
#error "fwprof finds no spare timer; choose one as fwprof,timer, or set CONFIG_FWPROF_OWN_TIMER"

#elif DT_NODE_HAS_COMPAT(TIMER_NODE, nordic_nrf_timer)
#include "fwprof_nrf.h"
#define TIMER_IRQ DT_IRQN(TIMER_NODE)
#if DT_PROP_OR(TIMER_NODE, max_frequency, 16000000) != 16000000
#error "fwprof needs an nRF TIMER whose clock is 16 MHz; choose another as fwprof,timer"
#endif
FWPROF_NRF_TIMER(fwprof_zephyr_timer, fwprof_zephyr_handler, DT_REG_ADDR(TIMER_NODE),
                 DT_PROP_OR(TIMER_NODE, max_bit_width, 16))

#elif DT_NODE_HAS_COMPAT(TIMER_NODE, st_stm32_timers)
#if DT_NUM_IRQS(TIMER_NODE) != 1
#error "fwprof needs a TIM that has one interrupt; choose another as fwprof,timer"
#endif
#include <soc.h>

#include "fwprof_stm32.h"
#define TIMER_IRQ DT_IRQN(TIMER_NODE)
FWPROF_STM32_TIMER_AS(fwprof_zephyr_timer, fwprof_zephyr_handler, DT_REG_ADDR(TIMER_NODE),
                      TIMER_IRQ)

#elif DT_NODE_HAS_COMPAT(TIMER_NODE, arm_cmsdk_timer)
#include "fwprof_cmsdk.h"
#define TIMER_IRQ DT_IRQN(TIMER_NODE)
FWPROF_CMSDK_TIMER(fwprof_zephyr_timer, fwprof_zephyr_handler, DT_REG_ADDR(TIMER_NODE), TIMER_IRQ,
                   CONFIG_SYS_CLOCK_HW_CYCLES_PER_SEC)

#else
#error "fwprof does not know the kind of timer that fwprof,timer is; set CONFIG_FWPROF_OWN_TIMER"
#endif

#endif
