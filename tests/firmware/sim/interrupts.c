/*
 * Two timers whose handlers take a known number of cycles, over a loop that does nothing. IRQ 8
 * preempts SysTick. -DIRQ_PERIOD=N sets how often it comes. -DWFI_LOOKALIKE adds a branch and a
 * constant that hold WFI's opcode.
 */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTEM_PRIORITIES REGISTER(0xe000ed20)
#define NVIC_ENABLE REGISTER(0xe000e100)
#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_RELOAD REGISTER(0x40000008)

#ifndef IRQ_PERIOD
#define IRQ_PERIOD 70001
#endif

/* 2 * turns + 2 instructions. */
#define SPIN_AND_RETURN(turns) \
    __asm__ volatile("movw r3, #" #turns "\n1: subs r3, #1\nbne 1b\nbx lr")

enum {
    SYSTICK_PERIOD = 100003,
    TIMER_IRQ = 8,
};

extern uint32_t stack_top[];

void reset_handler(void);
void tick_handler(void);
void timer_handler(void);

/* 20,000 cycles. */
__attribute__((naked)) void tick_handler(void)
{
    SPIN_AND_RETURN(9999);
}

/* 500 cycles. */
__attribute__((naked)) void timer_handler(void)
{
    SPIN_AND_RETURN(249);
}

void reset_handler(void)
{
    SYSTEM_PRIORITIES = 0x80000000;
    SYSTICK_RELOAD = SYSTICK_PERIOD - 1;
    SYSTICK_CONTROL = 7;
    TIMER_RELOAD = IRQ_PERIOD - 1;
    TIMER_CONTROL = 9;
    NVIC_ENABLE = 1 << TIMER_IRQ;
#ifdef WFI_LOOKALIKE
    __asm__ volatile("b 1f\n .inst.w 0xf7ffbf30\n .word 0xbf30bf20\n1:");
#endif
    for (;;)
        continue;
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[16 + TIMER_IRQ])(void);
} vectors = {stack_top, {reset_handler, [14] = tick_handler, [15 + TIMER_IRQ] = timer_handler}};
