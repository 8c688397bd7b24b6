/* Timed calls whose true times are known in instructions. Each scenario prints one dump. */
#include "scenario.h"
#ifdef __riscv
#include "timed_riscv.h"
#else
#include "timed_cortex_m.h"
#endif

#define ARRAY_SIZE(array) (sizeof(array) / sizeof *(array))

static uint64_t memory[160 * sizeof(uintptr_t)];
static struct fwprof_config config = {.memory = memory, .tables = &fwprof_timed_calls};
static jmp_buf landing;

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

REAL void victim(void)
{
    spin(2000);
    raise_interrupts();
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
    *(volatile char *)__builtin_alloca(size) = 0;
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
    growing(100 * sizeof(uintptr_t));
}

/* Two tasks take turns, on stacks of their own. */
static struct fwprof_task tasks[2] = {{.name = "first"},
                                      {.name = "a second task, with a long name."}};
static void *stack_pointers[2];
static uint64_t second_stack[256] __attribute__((aligned(16)));
static unsigned running;
static bool tell;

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

/* Its last instruction is a call, and the next function is where tasks would return to. */
void task_exit(void);
__asm__(".text\n .balign 4\n .type never_runs, %function\n .type task_exit, %function\n"
        "never_runs: " CALL " small\n .size never_runs, . - never_runs\n"
        "task_exit: " CALL " task_exit\n .size task_exit, . - task_exit");

FWPROF_NO_HOOKS static void two_tasks(void)
{
    stack_pointers[1] =
        first_frame(&second_stack[ARRAY_SIZE(second_stack)], second_task, task_exit);
    fwprof_task_switch(tell ? &tasks[0] : NULL);
    first_task();
}

REAL void dive(int depth)
{
    if (depth)
        dive(depth - 1);
    else
        job(5000);
}

REAL void doomed_task(void)
{
    dive(5);
}

/* Tasks come and go on one stack, each deleted in mid-call. Together they would need 50 frames. */
FWPROF_NO_HOOKS static void short_lived_tasks(void)
{
    for (int i = 0; i < 5; i++) {
        tasks[1] = (struct fwprof_task){0};
        stack_pointers[1] =
            first_frame(&second_stack[ARRAY_SIZE(second_stack)], doomed_task, task_exit);
        fwprof_task_switch(&tasks[0]);
        yield();
    }
    spin(4000);
    small();
}

REAL void only_task(void)
{
    small();
    swap(&stack_pointers[1], stack_pointers[0]);
}

REAL void launch(void)
{
    spin(1000);
    swap(&stack_pointers[0], stack_pointers[1]);
}

/* As a kernel does, it tells of the first task, and makes more calls before that begins. */
REAL void start_scheduler(void)
{
    stack_pointers[1] = first_frame(&second_stack[ARRAY_SIZE(second_stack)], only_task, task_exit);
    tasks[1] = (struct fwprof_task){"only", second_stack, sizeof second_stack};
    fwprof_task_switch(&tasks[1]);
    launch();
}

/* Its times go many times round the lower half of a 64-bit count, and so does one of its calls. */
REAL void lengthy(void)
{
    for (int i = 0; i < 24000; i++) {
        small();
        tiny();
    }
    varied(12000000);
    varied(100);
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

#ifndef __riscv
REAL void unprivileged(void)
{
    small();
    __asm__ volatile("msr control, %0\n isb" ::"r"(1));
    varied(1);
    small();
    __asm__ volatile("svc 0");
    small();
}
#endif

/* It is instrumented, like everything else. */
REAL uint32_t read_narrow_clock(void)
{
    return ticks_upwards();
}

FWPROF_NO_HOOKS static void scenario(void (*run)(void), const struct fwprof_clock *clock)
{
    config.clock = clock;
    config.memory_size = sizeof memory;
    running = 0;
    start(&config);
    run();
    fwprof_stop();
    fwprof_dump(print);
}

FWPROF_NO_HOOKS int main(void)
{
    config.clock_hz = prepare_cpu();
    scenario(plain, CLOCK);
    scenario(recursive, CLOCK);
    scenario(very_deep, CLOCK);
    scenario(interrupted, CLOCK);
    scenario(jumping, CLOCK);
    tell = true;
    scenario(two_tasks, CLOCK);
    tell = false;
    scenario(two_tasks, CLOCK);
    scenario(around_a_clear, CLOCK);
    tell = true;
    scenario(short_lived_tasks, CLOCK);
    fwprof_task_switch(&tasks[0]);
    scenario(lengthy, CLOCK);
    fwprof_task_switch(NULL);
    scenario(start_scheduler, CLOCK);
    fwprof_task_switch(NULL);

    struct fwprof_clock narrow = {.read = read_narrow_clock, .hz = counter_clock.hz, .bits = 13};
    scenario(plain, &narrow);
    narrow = counter_clock;
    narrow.bits = 24;
    make_counter_wrap_soon();
    scenario(plain, &narrow);
#ifdef __riscv
    scenario(plain, CLOCK);
#else
    scenario(unprivileged, CLOCK);
#endif
    config.clock = &narrow;

    static const uint32_t stuck;
    narrow.counter = &stuck;
    require(fwprof_start(&config) == FWPROF_ERROR_BAD_CLOCK, "a clock that stands still");

    /* The hooks of a build that can time also serve tables that only count. */
    config.tables = &fwprof_calls_and_histogram;
    config.timer = sampling_timer();
    config.clock_hz = BOARD_TIMER_HZ;
    config.rate_hz = 10000;
    scenario(plain, NULL);
    return 0;
}
