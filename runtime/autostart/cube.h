/*
 * The timer for an STM32CubeMX project, whose HAL or RTOS has SysTick: the first that the chip has,
 * and that no FWPROF_USED_TIMn rules out. The build defines those from the project's .ioc file.
 * Each is listed only for the families on which its interrupt has the same name as itself.
 */
#ifndef FWPROF_CUBE_H
#define FWPROF_CUBE_H

#if __has_include("main.h")
#include "main.h"
#else
#error "fwprof's AUTOSTART needs CubeMX's main.h to know the chip; or define FWPROF_TIMER"
#endif
#include "../timers/fwprof_stm32.h"

#ifndef FWPROF_RCC_CLOCKS
#error "fwprof's AUTOSTART does not know this STM32; use FWPROF_STM32_TIMER_AT and FWPROF_TIMER"
#endif

#if defined(FWPROF_TIM)
#define FWPROF_NUMBERED(number, suffix) TIM##number##suffix
#define FWPROF_CHOSEN(number)                                                           \
    FWPROF_STM32_TIMER_AS(fwprof_autostart_timer, FWPROF_NUMBERED(number, _IRQHandler), \
                          FWPROF_NUMBERED(number, _BASE), FWPROF_NUMBERED(number, _IRQn))
FWPROF_CHOSEN(FWPROF_TIM)
#elif defined(TIM7) && !defined(FWPROF_USED_TIM7) && !defined(STM32F3) && !defined(STM32G0) && \
    !defined(STM32G4) && !defined(STM32U0)
FWPROF_STM32_TIMER(fwprof_autostart_timer, TIM7)
#elif defined(TIM5) && !defined(FWPROF_USED_TIM5)
FWPROF_STM32_TIMER(fwprof_autostart_timer, TIM5)
#elif defined(TIM4) && !defined(FWPROF_USED_TIM4) && !defined(STM32G0)
FWPROF_STM32_TIMER(fwprof_autostart_timer, TIM4)
#elif defined(TIM3) && !defined(FWPROF_USED_TIM3) && !(defined(STM32G0) && defined(TIM4))
FWPROF_STM32_TIMER(fwprof_autostart_timer, TIM3)
#elif defined(TIM2) && !defined(FWPROF_USED_TIM2)
FWPROF_STM32_TIMER(fwprof_autostart_timer, TIM2)
#elif defined(TIM14) && !defined(FWPROF_USED_TIM14) && \
    (defined(STM32C0) || defined(STM32F0) || defined(STM32G0))
FWPROF_STM32_TIMER(fwprof_autostart_timer, TIM14)
#else
#error "fwprof's AUTOSTART finds no spare timer; name one of the others, as in -DFWPROF_TIM=17"
#endif

#endif
