/* The vector table, and the way from reset to main. */
#include <stdint.h>

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];
int main(void);

void Reset_Handler(void)
{
    const uint32_t *from = data_image;
    for (uint32_t *to = data_start; to < data_end; to++)
        *to = *from++;
    for (uint32_t *to = bss_start; to < bss_end; to++)
        *to = 0;
    main();
}

void Default_Handler(void)
{
    for (;;)
        continue;
}

#define OPTIONAL __attribute__((weak, alias("Default_Handler")))
void HardFault_Handler(void) OPTIONAL;
void SysTick_Handler(void) OPTIONAL;
void TIMER0_IRQHandler(void) OPTIONAL;
void TIMER1_IRQHandler(void) OPTIONAL;

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    [0] = (void (*)(void))stack_top, [1] = Reset_Handler,          [3] = HardFault_Handler,
    [15] = SysTick_Handler,          [16 + 8] = TIMER0_IRQHandler, [16 + 9] = TIMER1_IRQHandler,
};
