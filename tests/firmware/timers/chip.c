/*
 * A whole program for a ready-made timer, with no SDK. TIMER defines the timer, whose handler is
 * HANDLER, at interrupt IRQ.
 *
 * It spends half its time in `major`, a quarter in `minor`, and a quarter with interrupts masked.
 * Then it sleeps through SLEEPS samples, which only the timer can end.
 */
#include "chip.h"

#ifndef HEADER
#define HEADER "fwprof_cmsdk.h"
#define TIMER FWPROF_CMSDK_TIMER(timer, handler, 0x40001000, 9, 25000000)
#define HANDLER handler
#define IRQ 9
#endif
#include HEADER

#define SLEEPS 300
#define ROUNDS 100
#define RATE_HZ 2000
#define TURNS 15000

TIMER
WORK(hidden)

static uint32_t memory[512];
static struct fwprof_config config;

static void work(void)
{
    for (unsigned i = 0; i < ROUNDS; i++) {
        major(2 * TURNS);
        minor(TURNS);
        __asm__ volatile("cpsid i" ::: "memory");
        hidden(TURNS);
        __asm__ volatile("cpsie i" ::: "memory");
        send();
    }
}

__attribute__((noinline)) static void rest(void)
{
    for (unsigned i = 0; i < SLEEPS; i++) {
        __asm__ volatile("wfi");
        send();
    }
}

void reset(void)
{
    set_up_memory();
    config.memory = memory;
    config.memory_size = sizeof memory;
    config.timer = &timer;
    config.clock_hz = timer_hz;
    config.rate_hz = RATE_HZ;
    config.transport = &fwprof_pull;

    /* A timer that something else runs is refused. */
    timer.start(60000);
    stream.statuses[0] = fwprof_start(&config);
    timer.stop();

    stream.statuses[1] = fwprof_start(&config);
    work();
    stream.statuses[2] = fwprof_stop();
    /* Nothing may be sampled here. */
    minor(20 * TURNS);
    fwprof_start(&config);
    rest();
    fwprof_stop();
    send();

    /* One that is stopped behind the profiler's back is noticed. */
    fwprof_start(&config);
    timer.stop();
    stream.statuses[3] = fwprof_stop();
    finished();
}

__attribute__((used, section(".vectors"))) static const struct {
    uint32_t *stack;
    void (*handlers[16 + IRQ])(void);
} vectors = {stack_top, {[0] = reset, [15 + IRQ] = HANDLER}};
