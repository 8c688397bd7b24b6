/* Stands in for CubeMX's main.h, and the CMSIS header behind it, on an STM32F407. */
#ifndef MAIN_H
#define MAIN_H

#include <stdint.h>

#define STM32F4

enum {
    TIM4_IRQn = 30,
    TIM5_IRQn = 50,
    TIM7_IRQn = 55
};

typedef struct {
    volatile uint32_t CR, PLLCFGR, CFGR, before_enables[13];
    volatile uint32_t APB1ENR, APB2ENR, before_sleep_enables[6];
    volatile uint32_t APB1LPENR, APB2LPENR;
} RCC_TypeDef;

typedef struct {
    volatile uint32_t CR1;
} TIM_TypeDef;

#define RCC_BASE 0x40023800u
#define RCC ((RCC_TypeDef *)RCC_BASE)
#define RCC_CFGR_PPRE1 (7u << 10)
#define RCC_CFGR_PPRE2 (7u << 13)

#define TIM4_BASE 0x40000800u
#define TIM5_BASE 0x40000c00u
#define TIM7_BASE 0x40001400u
#define TIM4 ((TIM_TypeDef *)TIM4_BASE)
#define TIM5 ((TIM_TypeDef *)TIM5_BASE)
#define TIM7 ((TIM_TypeDef *)TIM7_BASE)
#define IS_TIM_32B_COUNTER_INSTANCE(timer) ((timer) == TIM5)

extern uint32_t SystemCoreClock;

#endif
