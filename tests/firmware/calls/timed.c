/* Timed calls whose true times are known in instructions. Each scenario prints one dump. */
#include <alloca.h>
#include <setjmp.h>

#include "scenario.h"

#define TIMER1_VALUE REGISTER(BOARD_TIMER1_BASE + 4)

static uint64_t memory[640];
static struct fwprof_config config = {.memory = memory, .tables = &fwprof_timed_calls};
static jmp_buf landing;
FWPROF_TIMER_HANDLER(BOARD_TIMER1_HANDLER)

REAL void small(void)
{
    spin(500);
}

REAL void varied(uint32_t rounds)
{
    spin(rounds);
}

REAL void tiny(void)
{
    __asm__ volatile("");
}

INLINED void inlined(void)
{
    spin(250);
    small();
}

REAL void plain(void)
{
    for (uint32_t i = 1; i <= 20; i++) {
        spin(1000);
        small();
        inlined();
        varied(100 * i);
        tiny();
    }
}

REAL void pong(int depth);

REAL void ping(int depth)
{
    spin(500);
    if (depth)
        pong(depth - 1);
}

REAL void pong(int depth)
{
    spin(1000);
    ping(depth);
}

REAL void recursive(void)
{
    ping(4);
    pong(0);
}

REAL void very_deep(void)
{
    ping(20);
    small();
}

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

REAL void victim(void)
{
    spin(2000);
    pend(PEND_SYSTICK);
    __asm__ volatile("svc 0");
    spin(2000);
}

REAL void interrupted(void)
{
    for (int i = 0; i < 10; i++)
        victim();
}

REAL void thrower(void)
{
    spin(500);
    longjmp(landing, 1);
}

REAL void middle(void)
{
    spin(1000);
    thrower();
    spin(1);
}

REAL void big_frame(void)
{
    volatile char room[200];
    room[0] = 0;
    spin(1500);
}

REAL void growing(size_t size)
{
    *(volatile char *)alloca(size) = 0;
    small();
}

REAL void jumping(void)
{
    for (volatile int i = 0; i < 30; i++)
        if (!setjmp(landing))
            thrower();
    for (volatile int i = 0; i < 10; i++) {
        if (!setjmp(landing))
            middle();
        big_frame();
    }
    growing(400);
}

/* Two tasks take turns, on stacks of their own. */
static struct fwprof_task tasks[2];
static void *stack_pointers[2];
static uint64_t second_stack[128];
static unsigned running;
static bool tell;

FWPROF_NO_HOOKS __attribute__((naked)) static void swap(void **save, void *next)
{
    __asm__ volatile("push {r4-r7, lr}\n mov r2, sp\n str r2, [r0]\n mov sp, r1\n pop {r4-r7, pc}");
}

REAL void pick(void)
{
    running ^= 1;
    if (tell)
        fwprof_task_switch(&tasks[running]);
}

REAL void yield(void)
{
    pick();
    swap(&stack_pointers[running ^ 1], stack_pointers[running]);
}

REAL void job(uint32_t rounds)
{
    spin(rounds);
    yield();
    spin(rounds);
}

REAL void second_task(void)
{
    for (;;)
        job(3000);
}

REAL void first_task(void)
{
    for (int i = 0; i < 10; i++)
        job(1000);
}

FWPROF_NO_HOOKS static void two_tasks(void)
{
    uintptr_t *frame = (uintptr_t *)&second_stack[128] - 5;
    frame[4] = (uintptr_t)second_task;
    stack_pointers[1] = frame;
    fwprof_task_switch(tell ? &tasks[0] : NULL);
    first_task();
}

REAL void around_a_clear(void)
{
    varied(10000);
    fwprof_clear();
    spin(1000);
    small();
    fwprof_count(false);
    varied(10000);
    fwprof_count(true);
    small();
}

REAL void unprivileged(void)
{
    small();
    __asm__ volatile("msr control, %0\n isb" ::"r"(1));
    varied(1);
    small();
    __asm__ volatile("svc 0");
    small();
}

/* It is instrumented, like everything else. */
REAL uint32_t read_narrow_clock(void)
{
    return board_clock.counter ? ~*board_clock.counter : board_clock.read();
}

FWPROF_NO_HOOKS static void scenario(void (*run)(void), const struct fwprof_clock *clock)
{
    config.clock = clock;
    config.memory_size = sizeof memory;
    start(&config);
    run();
    fwprof_stop();
    fwprof_dump(print);
}

FWPROF_NO_HOOKS int main(void)
{
    board_clock_start();
    scenario(plain, &board_clock);
    scenario(recursive, &board_clock);
    scenario(very_deep, &board_clock);
    scenario(interrupted, &board_clock);
    scenario(jumping, &board_clock);
    tell = true;
    scenario(two_tasks, &board_clock);
    tell = false;
    scenario(two_tasks, &board_clock);
    scenario(around_a_clear, &board_clock);

    struct fwprof_clock narrow = {.read = read_narrow_clock, .hz = board_clock.hz, .bits = 13};
    scenario(plain, &narrow);
    narrow = board_clock;
    narrow.bits = 24;
#if __ARM_ARCH_ISA_THUMB >= 2
    TIMER1_VALUE = 0x1000000 + 80000;
#endif
    scenario(plain, &narrow);
    scenario(unprivileged, &board_clock);
    config.clock = &narrow;

    static const uint32_t stuck;
    narrow.counter = &stuck;
    require(fwprof_start(&config) == FWPROF_ERROR_BAD_CLOCK, "a clock that stands still");

    /* The hooks of a build that can time also serve tables that only count. */
    board_timer.stop();
    config.tables = &fwprof_calls_and_histogram;
    config.timer = &board_timer;
    config.clock_hz = BOARD_TIMER_HZ;
    config.rate_hz = 10000;
    scenario(plain, NULL);
    return 0;
}
