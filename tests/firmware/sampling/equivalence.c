/* Checks the assembly handlers against the portable C. Prints what it compared, or fails. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../../runtime/core/sampler.h"
#include "work.h"

enum {
    ASSEMBLY_IRQ = 0,
    PORTABLE_IRQ = 1,
    OUTER_IRQ = 2,
    STEPS = 600
};

FWPROF_TIMER_HANDLER(IRQ0_Handler)
FWPROF_SYSTICK_HANDLER(SysTick_Handler)

__attribute__((used)) static void portable(uint32_t exception_return, const uint32_t *main_sp,
                                           const uint32_t *process_sp)
{
    const uint32_t *frame = exception_return & 4 ? process_sp : main_sp;
    fwprof_sample(frame[6], frame[7] & 0x1ff, NULL);
}

__attribute__((naked)) void IRQ1_Handler(void)
{
    __asm__ volatile("mov r0, lr\n mov r1, sp\n mrs r2, psp\n ldr r3, =portable\n bx r3\n .ltorg");
}

/* All that the runtime does to its timer and its wire goes into this. */
static uint32_t trace;
static uint32_t lateness;
static unsigned irq;

static void note(uint32_t value)
{
    trace = fwprof_wire_check(trace, value);
}

static void start(uint32_t ticks)
{
    note(~ticks);
}

static void stop(void)
{
}

static uint32_t acknowledge(void)
{
    return lateness;
}

static const struct fwprof_timer scripted = {
    .start = start, .stop = stop, .acknowledge = acknowledge, .set_period = note};
static uint32_t memory[160];
static struct fwprof_config config = {.memory = memory,
                                      .memory_size = sizeof memory,
                                      .timer = &scripted,
                                      .clock_hz = 100000000,
                                      .rate_hz = 1000,
                                      .transport = &fwprof_pull};

__attribute__((noinline)) static void raise(unsigned number)
{
    INTERRUPT_PEND = 1u << number;
    __asm__ volatile("dsb\n isb");
}

void IRQ2_Handler(void)
{
    raise(irq);
}

static uint32_t play(unsigned handler)
{
    static struct fwprof_task tasks[2] = {{.name = "one"}, {.name = "two"}};
    irq = handler;
    trace = 0;
    srand(1);
    fwprof_task_switch(NULL);
    /* A new run, with the first one's dither. */
    fwprof_sampler.state = FWPROF_IDLE;
    fwprof_sampler.seed = 0;
    fwprof_start(&config);
    for (unsigned step = 0; step < STEPS; step++) {
        unsigned lot = (unsigned)rand() % 64;
        lateness = lot == 0 ? 900000 : lot == 1 ? UINT32_MAX : lot == 2 ? 500 : 3;
        if (lot >= 3 && lot <= 5)
            fwprof_task_switch(lot == 5 ? NULL : &tasks[lot - 3]);
        raise(lot == 6 ? OUTER_IRQ : irq);
        uint32_t words[32];
        size_t size = step % 200 < 100 ? fwprof_read(words, sizeof words) : 0;
        for (size_t i = 0; i < size / 4; i++)
            note(words[i]);
    }
    fwprof_stop();
    return trace;
}

static void compare_scripted(const char *stack)
{
    play(PORTABLE_IRQ); /* The first run differs, since it numbers the tasks. */
    uint32_t expected = play(PORTABLE_IRQ);
    printf("%s stack: %s\n", stack, play(ASSEMBLY_IRQ) == expected ? "same" : "different");
}

#ifdef BOARD_TIMER0_BASE
/* SysTick cannot be scripted, so its real periods are timed, and compared with the C's draws. */
static void compare_systick(void)
{
    volatile uint32_t *seed = &fwprof_sampler.seed;
    config.timer = &fwprof_systick;
    config.clock_hz = BOARD_CPU_HZ;
    config.rate_hz = 5000;
    config.transport = &fwprof_semihosting;
    fwprof_task_switch(NULL);
    stopwatch_start();
    fwprof_start(&config);
    unsigned close = 0;
    uint32_t due = 0;
    for (unsigned step = 0; step < STEPS; step++) {
        uint32_t before = *seed;
        while (*seed == before)
            continue;
        uint32_t now = stopwatch_ticks();
        close += abs((int32_t)(now - due)) <= 8;
        uint32_t after = *seed;
        *seed = before;
        due = now + fwprof_next_period();
        *seed = after;
    }
    fwprof_stop();
    printf("SysTick: %u%%\n", 100 * close / STEPS);
}
#endif

static void on_process_stack(void)
{
    compare_scripted("process");
    exit(0);
}

int main(void)
{
    BOARD_REGISTER32(0xe000e400) = 0x80u << 8 * OUTER_IRQ;
    INTERRUPT_ENABLE = 7;
    compare_scripted("main");
#ifdef BOARD_TIMER0_BASE
    struct fwprof_config kept = config;
    compare_systick();
    config = kept;
#endif
    run_on_process_stack(on_process_stack, 2);
}
