/*
 * Three tasks that run one tight loop, which a timer pre-empts, and that also yield. A macro picks
 * the way in which they switch: see switches_riscv.S. Cortex-M has the way that is in this file.
 */
#include <stdint.h>

#include "board.h"

#define SEPARATE __attribute__((noipa, used))

enum {
    TASKS = 3,
    STACK_WORDS = 256,
    ROUNDS = 20,
    CONTEXT_WORDS = 16,
};

static uintptr_t stacks[TASKS][STACK_WORDS] __attribute__((aligned(16)));
/* Each starts with the stack pointer. The last is that of main. */
static uintptr_t contexts[TASKS + 1][CONTEXT_WORDS];
uintptr_t *running = contexts[TASKS];
static unsigned turn = TASKS;
static volatile uint8_t finished[TASKS];

void spin(uint32_t rounds);
void yield(void);
void prepare(uintptr_t *context, uintptr_t *top, void (*entry)(void));
void start_timer(void);

SEPARATE uintptr_t *choose(void)
{
    turn = turn + 1 < TASKS ? turn + 1 : 0;
    running = contexts[turn];
    return running;
}

#ifdef __arm__
/* A handler returns to a stub, which switches by a call, and goes back by a system call. */
__asm__(".syntax unified\n"
        ".macro function name\n .global \\name\n .type \\name, %function\n \\name:\n .endm\n"
        "function spin\n subs r0, #1\n bne spin\n bx lr\n"
        "function swap\n push {r3-r11, lr}\n ldr r0, =running\n ldr r0, [r0]\n str sp, [r0]\n"
        "    bl choose\n ldr sp, [r0]\n pop {r3-r11, pc}\n .ltorg\n"
        "function yield\n push {r3, lr}\n movs r0, #128\n msr basepri, r0\n bl swap\n"
        "    movs r0, #0\n msr basepri, r0\n pop {r3, pc}\n"
        "function start_task\n movs r0, #0\n msr basepri, r0\n blx r4\n bl board_exit\n"
        "function preempt\n bl swap\n svc 0\n"
        "function SVC_Handler\n add sp, #32\n movs r0, #0\n msr basepri, r0\n bx lr\n"
        "function SysTick_Handler\n movs r0, #128\n msr basepri, r0\n sub sp, #32\n"
        "    ldr r0, =preempt\n bic r0, #1\n mov r1, #1 << 24\n strd r0, r1, [sp, #24]\n bx lr\n"
        "    .ltorg\n");

void start_task(void);

void prepare(uintptr_t *context, uintptr_t *top, void (*entry)(void))
{
    top[-1] = (uintptr_t)start_task;
    top[-9] = (uintptr_t)entry;
    context[0] = (uintptr_t)(top - 10);
}

void start_timer(void)
{
    BOARD_REGISTER32(0xe000ed20) = 0xff000000;
    BOARD_REGISTER32(0xe000e014) = 997;
    BOARD_REGISTER32(0xe000e010) = 7;
}
#endif

SEPARATE static void work(unsigned task, uint32_t amount)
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

#define TASK(name, number, amount)  \
    SEPARATE static void name(void) \
    {                               \
        work(number, amount);       \
        __asm__ volatile("");       \
    }

TASK(small_task, 0, 1000)
TASK(medium_task, 1, 3000)
TASK(large_task, 2, 6000)

int main(void)
{
    static void (*const entries[TASKS])(void) = {small_task, medium_task, large_task};
    for (unsigned task = 0; task < TASKS; task++)
        prepare(contexts[task], stacks[task] + STACK_WORDS, entries[task]);
    start_timer();
    yield();
    return 1;
}
