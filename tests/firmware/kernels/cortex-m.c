/* Tasks run on the process stack, and switch in PendSV. */
#include "kernel.h"

#define ICSR (*(volatile uint32_t *)0xe000ed04)
#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)
#define NVIC_PEND (*(volatile uint32_t *)0xe000e200)
#define PENDSV_PRIORITY (*(volatile uint8_t *)0xe000ed22)
#define SYSTICK ((volatile uint32_t *)0xe000e010)

enum {
    IRQ = 29,
    PEND_PENDSV = 1 << 28,
    XPSR_THUMB = 1 << 24,
};

uintptr_t port_first_frame(uintptr_t *top, void (*start)(void), void (*argument)(void),
                           uintptr_t link)
{
    uintptr_t *frame = top - 8;
    frame[0] = (uintptr_t)argument;
    frame[5] = link;
    frame[6] = (uintptr_t)start & ~1U;
    frame[7] = XPSR_THUMB;
    return (uintptr_t)(frame - 8);
}

KEEP void port_yield(void)
{
    ICSR = PEND_PENDSV;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

KEEP void port_interrupt(void)
{
    NVIC_PEND = 1U << IRQ;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

void port_start(void)
{
    static uintptr_t unused[8];
    __asm__ volatile("msr psp, %0" ::"r"(unused + 8));
    PENDSV_PRIORITY = 0xff;
    NVIC_ENABLE = 1U << IRQ;
#ifdef WAIT
    SYSTICK[1] = 120 * TURNS;
    SYSTICK[0] = 7;
#endif
    for (;;)
        port_yield();
}

void IRQ29_Handler(void);
void SysTick_Handler(void);
void PendSV_Handler(void);

void IRQ29_Handler(void)
{
    interrupt_work();
    __asm__ volatile("");
}

#ifdef DISPATCHER
void IRQ0_Handler(void) __attribute__((alias("IRQ29_Handler")));
void IRQ1_Handler(void) __attribute__((alias("IRQ29_Handler")));
void IRQ2_Handler(void) __attribute__((alias("IRQ29_Handler")));
#endif

void SysTick_Handler(void)
{
    interrupt_work();
    __asm__ volatile("nop") /* So that the two are not folded into one. */;
}

__attribute__((naked)) void PendSV_Handler(void)
{
    __asm__ volatile("mrs r0, psp\n"
                     "stmdb r0!, {r4-r11}\n"
                     "orr lr, #4\n" /* To the process stack, even from main. */
                     "push {r0, lr}\n"
                     "bl kernel_switch\n"
                     "pop {r1, lr}\n"
                     "ldmia r0!, {r4-r11}\n"
                     "msr psp, r0\n"
                     "bx lr");
}
