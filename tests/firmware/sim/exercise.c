/*
 * Computes a checksum with many IT blocks, on the process stack and without privilege, under a
 * storm of nested interrupts. Any flaw in the simulated exceptions changes the sum.
 */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_PRIORITY REGISTER(0xe000ed20)
#define NVIC_ENABLE REGISTER(0xe000e100)
#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_RELOAD REGISTER(0x40000008)
#define TIMER_ACKNOWLEDGE REGISTER(0x4000000c)

enum {
    TIMER_IRQ = 8,
    ROUNDS = 20000
};

volatile uint32_t checksum, ticks, timer_ticks, table[16];
extern uint32_t stack_top[];
void reset_handler(void);

__attribute__((noinline)) static uint32_t compute(void)
{
    uint32_t sum = 1;
    for (uint32_t i = 0; i < ROUNDS; i++) {
        __asm__("tst %0, #4\n"
                "itte ne\n"
                "strne %0, [%1]\n"
                "addne %0, %0, %2\n"
                "eoreq %0, %0, %0, lsr #3\n"
                "ldr r3, [%1]\n"
                "adds %0, %0, r3\n"
                "it cs\n"
                "addcs %0, #7"
                : "+r"(sum)
                : "r"(&table[i % 16]), "r"(i)
                : "r3", "cc", "memory");
        sum = sum * 33 + 1;
    }
    return sum;
}

static void tick_handler(void)
{
    for (int i = 0; i < 4; i++)
        ticks += i == 0;
}

static void timer_handler(void)
{
    TIMER_ACKNOWLEDGE = 1;
    timer_ticks++;
}

void reset_handler(void)
{
    SYSTICK_PRIORITY = 0x80000000;
    SYSTICK_RELOAD = 210;
    SYSTICK_CONTROL = 7;
    NVIC_ENABLE = 1 << TIMER_IRQ;
    TIMER_RELOAD = 136;
    TIMER_CONTROL = 9;
    __asm__ volatile("msr psp, %0\nmsr control, %1\nisb" ::"r"(0x20003004), "r"(3));
    checksum = compute();
    for (;;)
        continue;
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[15 + TIMER_IRQ + 1])(void);
} vectors = {stack_top, {reset_handler, [14] = tick_handler, [15 + TIMER_IRQ] = timer_handler}};
