/*
 * Three tasks that spend their time in one tight loop, so that they are often switched out at the
 * same instruction. With -DCOOPERATIVE they switch by a call; otherwise SysTick pre-empts them.
 */
#include <stdint.h>

#include "board.h"

#define SEPARATE __attribute__((noipa))
#define SYSTICK_CONTROL BOARD_REGISTER32(0xe000e010)
#define SYSTICK_RELOAD BOARD_REGISTER32(0xe000e014)
#define INTERRUPT_CONTROL BOARD_REGISTER32(0xe000ed04)
#define SYSTEM_PRIORITIES BOARD_REGISTER32(0xe000ed20)

enum {
    TASKS = 3,
    STACK_WORDS = 256,
    ROUNDS = 20,
    SET_PENDSV = 1 << 28,
    PENDSV_LOWEST = 0xff << 16,
    THUMB_STATE = 1 << 24,
};

static uint32_t stacks[TASKS][STACK_WORDS] __attribute__((aligned(8)));
static uint32_t *saved[TASKS + 1];
static unsigned current = TASKS;
static volatile uint32_t sink;
static volatile uint8_t finished[TASKS];

__attribute__((used)) SEPARATE uint32_t *schedule(uint32_t *stack)
{
    saved[current] = stack;
    current = current + 1 < TASKS ? current + 1 : 0;
    return saved[current];
}

#ifdef COOPERATIVE
__attribute__((naked)) SEPARATE void yield(void)
{
    __asm__ volatile(
        "push {r3-r11, lr}\n mov r0, sp\n bl schedule\n mov sp, r0\n pop {r3-r11, pc}");
}
#else
SEPARATE void yield(void)
{
    INTERRUPT_CONTROL = SET_PENDSV;
    __asm__ volatile("dsb\n isb");
}

void SysTick_Handler(void)
{
    INTERRUPT_CONTROL = SET_PENDSV;
}

__attribute__((naked)) void PendSV_Handler(void)
{
    __asm__ volatile("mrs r0, psp\n stmdb r0!, {r4-r11}\n bl schedule\n ldmia r0!, {r4-r11}\n"
                     "msr psp, r0\n mvn lr, #2\n bx lr");
}
#endif

SEPARATE void spin(uint32_t amount)
{
    while (amount--)
        sink++;
}

SEPARATE void work(unsigned task, uint32_t amount)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        spin(amount);
        yield();
    }
    finished[task] = 1;
    while (!finished[0] || !finished[1] || !finished[2])
        yield();
    board_exit(0);
}

#define TASK(name, number, amount) \
    SEPARATE void name(void)       \
    {                              \
        work(number, amount);      \
        sink++;                    \
    }

TASK(small_task, 0, 1000)
TASK(medium_task, 1, 3000)
TASK(large_task, 2, 6000)

int main(void)
{
    static void (*const entries[TASKS])(void) = {small_task, medium_task, large_task};
    for (unsigned task = 0; task < TASKS; task++) {
        uint32_t *top = stacks[task] + STACK_WORDS;
#ifdef COOPERATIVE
        top[-1] = (uintptr_t)entries[task];
        saved[task] = top - 10;
#else
        top[-1] = THUMB_STATE;
        top[-2] = (uintptr_t)entries[task] & ~1U;
        saved[task] = top - 16;
#endif
    }
#ifndef COOPERATIVE
    static uint32_t first_save[8];
    __asm__ volatile("msr psp, %0" : : "r"(first_save + 8));
    SYSTEM_PRIORITIES = PENDSV_LOWEST;
    SYSTICK_RELOAD = 997;
    SYSTICK_CONTROL = 7;
#endif
    yield();
    return 1;
}
