/* Takes nested exceptions from either stack, with and without padding and floating-point state. */
#include "board.h"

#include <stdbool.h>

#define KEEP __attribute__((noipa))
#define INTERRUPT_STATE BOARD_REGISTER32(0xe000ed04)
#define SVC_PRIORITY BOARD_REGISTER32(0xe000ed1c)
#define PEND_PENDSV (1U << 28)
#define CONTROL_PROCESS_STACK 2U

static uint64_t process_stack[128];
static volatile unsigned sink;
static volatile float real = 1.5F;
static bool use_floats;
/* QEMU's GDB stub does not show PSP. */
volatile uint32_t saved_psp;

KEEP void innermost(void)
{
    sink++;
}

void PendSV_Handler(void)
{
    __asm volatile("mrs %0, psp" : "=r"(saved_psp));
    innermost();
    sink++;
}

KEEP static void pend(void)
{
    if (use_floats)
        real *= 3.0F;
    INTERRUPT_STATE = PEND_PENDSV;
    __asm volatile("dsb\n isb" ::: "memory");
    sink++;
}

void SVC_Handler(void)
{
    pend();
    sink++;
}

/* Assembly with no unwind data, and with SP at an odd number of words. */
__attribute__((naked)) static void trap_padded(void)
{
    __asm volatile("push {r4}\n svc 0\n pop {r4}\n bx lr");
}

KEEP static void trap(void)
{
    __asm volatile("svc 0" ::: "memory");
    sink++;
}

KEEP static void thread(void)
{
    for (int round = 0; round < 2; round++) {
        uint32_t control;
        __asm volatile("mrs %0, control" : "=r"(control));
        __asm volatile("msr control, %0\n isb" ::"r"(control & CONTROL_PROCESS_STACK) : "memory");
        use_floats = round;
        if (use_floats)
            real += 1.0F;
        trap();
        trap_padded();
        sink++;
    }
}

/* r0 is the function, r1 the stack's top. It returns to address 0, as some kernels' tasks do. */
__attribute__((naked, noreturn)) static void start_task(void (*entry)(void), void *top)
{
    __asm volatile("msr psp, r1\n movs r1, #2\n msr control, r1\n isb\n"
                   "movs r1, #0\n mov lr, r1\n bx r0");
}

KEEP static void task(void)
{
    thread();
    board_exit(0);
}

int main(void)
{
    SVC_PRIORITY = 0x80000000;
    thread();
    start_task(task, process_stack + 128);
}
