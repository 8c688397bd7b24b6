/*
 * For any board. `shared` is called equally often by `heavy` and `light`, with 90% and 10% of its
 * work. It runs for ever, unless built with:
 *
 * -DCHATTY   prints a line now and then, and exits after the third
 * -DCORRUPT  (Cortex-M) spins with a stack pointer and a return address that lead nowhere, or
 *            round in a circle
 * -DTASK     (Cortex-M) works as a FreeRTOS task that has no return address, and no known stack top
 */
#include <stdint.h>
#include <stdio.h>

volatile uint32_t rounds;
static volatile uint32_t sink;

void shared(uint32_t turns);
void heavy(void);
void light(void);

__attribute__((noinline)) void shared(uint32_t turns)
{
    while (turns-- > 0)
        sink += turns;
}

__attribute__((noinline)) void heavy(void)
{
    shared(900);
    sink++;
}

__attribute__((noinline)) void light(void)
{
    shared(100);
    sink++;
}

#ifdef CORRUPT
void lost(void);

__attribute__((noinline)) void lost(void)
{
    static uint32_t circle[4096];
    heavy();
    /* Every word is a true return address into this function, which thus seems to call itself. */
    uint32_t link;
    __asm__ volatile("bl 1f\n1: mov %0, lr" : "=r"(link)::"lr");
    for (unsigned i = 0; i < sizeof circle / sizeof circle[0]; i++)
        circle[i] = link;
    __asm__ volatile("mov sp, %0\nb ." ::"r"(CORRUPT ? CORRUPT : (uintptr_t)circle) : "memory");
}
#endif

#ifdef TASK
static uint64_t task_stack[64];
static struct tskTaskControlBlock {
    void *pxStack;
    char pcTaskName[8];
} block = {task_stack, "worker"};
struct tskTaskControlBlock *volatile pxCurrentTCB;

static void task(void)
{
    for (;;)
        heavy();
}
#endif

int main(void)
{
#ifdef TASK
    pxCurrentTCB = &block;
    __asm__ volatile("mov sp, %0\nmov lr, #0\nbx %1" ::"r"(task_stack + 64), "r"(task) : "lr");
#endif
#ifdef CORRUPT
    lost();
#endif
    for (;;) {
        heavy();
        light();
        rounds++;
#ifdef CHATTY
        if (rounds % CHATTY == 0)
            printf("line %u\n", (unsigned)(rounds / CHATTY));
        if (rounds == 3 * CHATTY)
            return 0;
#endif
    }
}
