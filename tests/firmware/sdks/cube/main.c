/* As in a CubeMX project, SysTick is taken, and main changes the clocks after the constructors. */
#include "main.h"

#include "../project.h"

#define APB1_BY_4 (5u << 10)

uint32_t SystemCoreClock = 2000000;

void SysTick_Handler(void);
void TIM4_IRQHandler(void) UNLESS_DEFINED;
void TIM5_IRQHandler(void) UNLESS_DEFINED;
void TIM7_IRQHandler(void) UNLESS_DEFINED;

void SysTick_Handler(void)
{
}

static void run(void)
{
    /* The timers then have 10 MHz, which is what Renode gives them all along. */
    RCC->CFGR = APB1_BY_4;
    SystemCoreClock = 20000000;
    work();
}

VECTORS({[0] = reset,
         [14] = SysTick_Handler,
         [15 + TIM4_IRQn] = TIM4_IRQHandler,
         [15 + TIM5_IRQn] = TIM5_IRQHandler,
         [15 + TIM7_IRQn] = TIM7_IRQHandler})
