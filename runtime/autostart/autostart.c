/*
 * Profiles a program with no change to its source: linked in, this starts the profiler from a
 * constructor and stops it at exit. Each of these may be given on the compiler's command line:
 *
 *   FWPROF_CLOCK_HZ     the timer's clock; CMSIS's SystemCoreClock, as it stands before main
 *   FWPROF_RATE_HZ      1000
 *   FWPROF_MEMORY_SIZE  2048
 *   FWPROF_TRANSPORT    fwprof_rtt
 *   FWPROF_TIMER        a struct fwprof_timer of your own; SysTick, or the CPU's own timer
 *   FWPROF_TIMER_VECTOR on Cortex-M, the name of that timer's interrupt handler
 *   FWPROF_STACK_BYTES  how much of the stack to send; none
 *   FWPROF_RTOS         fwprof_freertos; none
 */
#include "../include/fwprof.h"

#ifndef FWPROF_CLOCK_HZ
extern uint32_t SystemCoreClock;
#define FWPROF_CLOCK_HZ SystemCoreClock
#endif
#ifndef FWPROF_RATE_HZ
#define FWPROF_RATE_HZ 1000
#endif
#ifndef FWPROF_STACK_BYTES
#define FWPROF_STACK_BYTES 0
#endif
#ifndef FWPROF_MEMORY_SIZE
#define FWPROF_MEMORY_SIZE (2048 + 4 * FWPROF_STACK_BYTES)
#endif
#ifndef FWPROF_TRANSPORT
#define FWPROF_TRANSPORT fwprof_rtt
#endif

#if defined(FWPROF_TIMER)
extern const struct fwprof_timer FWPROF_TIMER;
#ifdef FWPROF_TIMER_VECTOR
FWPROF_TIMER_HANDLER(FWPROF_TIMER_VECTOR)
#endif
#elif defined(FWPROF_SYSTICK_HANDLER)
#define FWPROF_TIMER fwprof_systick
FWPROF_SYSTICK_HANDLER(SysTick_Handler)
#else
#define FWPROF_TIMER fwprof_cpu_timer
#endif

/* What fwprof_start gave, for a debugger to show. */
volatile enum fwprof_status fwprof_autostart_status;

/* Some C libraries' exit runs no destructors. Weak, since a program may have no C library. */
int atexit(void (*function)(void)) __attribute__((weak));

FWPROF_NO_HOOKS __attribute__((destructor)) static void stop(void)
{
    fwprof_stop();
}

FWPROF_NO_HOOKS __attribute__((constructor)) static void start(void)
{
    static uint32_t memory[FWPROF_MEMORY_SIZE / sizeof(uint32_t)];
    static struct fwprof_config config;
    config.memory = memory;
    config.memory_size = sizeof memory;
    config.timer = &FWPROF_TIMER;
    config.clock_hz = FWPROF_CLOCK_HZ;
    config.rate_hz = FWPROF_RATE_HZ;
    config.transport = &FWPROF_TRANSPORT;
#if FWPROF_STACK_BYTES
    config.stacks = &fwprof_stacks;
    config.stack_bytes = FWPROF_STACK_BYTES;
#endif
#ifdef FWPROF_RTOS
    config.rtos = &FWPROF_RTOS;
#endif
    fwprof_autostart_status = fwprof_start(&config);
    if (atexit)
        atexit(stop);
}
