/* What timed.c needs of a Cortex-M. */
#include <setjmp.h>

#define CALL "bl"
#define CLOCK (&board_clock)
#define counter_clock board_clock

FWPROF_TIMER_HANDLER(BOARD_TIMER1_HANDLER)

REAL void NMI_Handler(void)
{
    spin(1500);
}

REAL void SysTick_Handler(void)
{
    spin(2000);
    pend(PEND_NMI);
    spin(500);
}

FWPROF_NO_HOOKS void SVC_Handler(void)
{
    fwprof_interrupt_enter();
    spin(4000);
    fwprof_interrupt_leave();
    __asm__ volatile("msr control, %0" ::"r"(0));
}

FWPROF_NO_HOOKS INLINED void raise_interrupts(void)
{
    pend(PEND_SYSTICK);
    __asm__ volatile("svc 0");
}

FWPROF_NO_HOOKS __attribute__((naked)) static void swap(void **save, void *next)
{
    __asm__ volatile("push {r4-r7, lr}\n mov r2, sp\n str r2, [r0]\n mov sp, r1\n pop {r4-r7}\n"
                     "pop {r0}\n mov lr, r4\n bx r0");
}

/* What `swap` takes from a new task's stack. */
FWPROF_NO_HOOKS static void *first_frame(void *top, void (*entry)(void), void (*returns_to)(void))
{
    uintptr_t *frame = (uintptr_t *)top - 5;
    frame[0] = (uintptr_t)returns_to;
    frame[4] = (uintptr_t)entry;
    return frame;
}

/* Gives the rate of the CPU's own clock, where that is used. */
FWPROF_NO_HOOKS static uint32_t prepare_cpu(void)
{
    board_clock_start();
    return 0;
}

FWPROF_NO_HOOKS INLINED uint32_t ticks_upwards(void)
{
    return board_clock.counter ? ~*board_clock.counter : board_clock.read();
}

FWPROF_NO_HOOKS static void make_counter_wrap_soon(void)
{
#if __ARM_ARCH_ISA_THUMB >= 2
    REGISTER(BOARD_TIMER1_BASE + 4) = 0x1000000 + 80000;
#endif
}

FWPROF_NO_HOOKS static const struct fwprof_timer *sampling_timer(void)
{
    board_timer.stop();
    return &board_timer;
}
