/*
 * Profiles a program with no change to its source: linked in, this starts the profiler from a
 * constructor and stops it at exit. Each of these may be given on the compiler's command line:
 *
 *   FWPROF_RATE_HZ      1000
 *   FWPROF_MEMORY_SIZE  2048
 *   FWPROF_TRANSPORT    fwprof_rtt
 *   FWPROF_STACK_BYTES  for call stacks, the most of a stack to read; none
 *   FWPROF_RTOS         fwprof_freertos; none
 *   FWPROF_ALARM        with the pico-sdk, the number of the alarm to use; 1
 *   FWPROF_TIM          with STM32CubeMX, the number of the TIM to use; a spare one
 *   FWPROF_TIMER        a struct fwprof_timer of your own; elsewhere SysTick, or the CPU's
 *   FWPROF_TIMER_VECTOR on Cortex-M, the name of that timer's interrupt handler
 *   FWPROF_CLOCK_HZ     that timer's clock; CMSIS's SystemCoreClock, as it stands before main
 *   FWPROF_EVENTS       defined for timed events; they need one of the next two, or the pico-sdk
 *   FWPROF_CYCLE_HZ     the core's final clock, to time them by its cycle counter
 *   FWPROF_EVENT_CLOCK  a struct fwprof_clock of your own, which runs before main
 *   FWPROF_IRQS         with events on Cortex-M, the chip's number of IRQs, to record them; none
 */
#include "../include/fwprof.h"

#ifdef __ZEPHYR__
#error "Zephyr would not run fwprof's AUTOSTART; add fwprof as a module, and set CONFIG_FWPROF=y"
#endif

#ifndef FWPROF_RATE_HZ
#define FWPROF_RATE_HZ 1000
#endif
#ifndef FWPROF_STACK_BYTES
#define FWPROF_STACK_BYTES 0
#endif
#ifndef FWPROF_MEMORY_SIZE
#ifdef FWPROF_EVENTS
#define FWPROF_MEMORY_SIZE (8192 + 8 * FWPROF_STACK_BYTES)
#else
#define FWPROF_MEMORY_SIZE (2048 + 4 * FWPROF_STACK_BYTES)
#endif
#endif
#ifndef FWPROF_TRANSPORT
#define FWPROF_TRANSPORT fwprof_rtt
#endif

/* Defines a handler, with a second name by which the check of the link looks for it. */
#define CHECKED_HANDLER(define, name) \
    define(name) void fwprof_autostart_vector(void) __attribute__((alias(QUOTED(name))));
#define QUOTED(name) #name

#if defined(FWPROF_TIMER)
extern const struct fwprof_timer FWPROF_TIMER;
#ifdef FWPROF_TIMER_VECTOR
CHECKED_HANDLER(FWPROF_TIMER_HANDLER, FWPROF_TIMER_VECTOR)
#endif
#elif defined(PICO_ON_DEVICE)
#include "pico_sdk.h"
#elif defined(USE_HAL_DRIVER) || defined(USE_FULL_LL_DRIVER)
#include "cube.h"
#elif defined(FWPROF_SYSTICK_HANDLER)
#define FWPROF_TIMER fwprof_systick
#define FWPROF_TIMER_IRQ (-1)
CHECKED_HANDLER(FWPROF_SYSTICK_HANDLER, SysTick_Handler)
#else
#define FWPROF_TIMER fwprof_cpu_timer
#endif

#ifndef FWPROF_TIMER
#define FWPROF_TIMER fwprof_autostart_timer
#define FWPROF_TIMER_IRQ ((int)fwprof_autostart_timer_chip.irq)
#undef FWPROF_CLOCK_HZ
#define FWPROF_CLOCK_HZ fwprof_autostart_timer_hz
#elif !defined(FWPROF_CLOCK_HZ)
extern uint32_t SystemCoreClock;
#define FWPROF_CLOCK_HZ SystemCoreClock
#endif

#if defined(FWPROF_EVENT_CLOCK)
extern const struct fwprof_clock FWPROF_EVENT_CLOCK;
#elif defined(FWPROF_EVENTS) && defined(FWPROF_CYCLE_HZ)
#define FWPROF_EVENT_CLOCK cycle_counter
static const struct fwprof_clock cycle_counter = {.hz = FWPROF_CYCLE_HZ};
#elif defined(FWPROF_EVENTS) && defined(PICO_ON_DEVICE)
#define FWPROF_EVENT_CLOCK fwprof_autostart_timer_clock
#elif defined(FWPROF_EVENTS)
#error "fwprof's events need a clock; define FWPROF_CYCLE_HZ as the core's, or FWPROF_EVENT_CLOCK"
#endif
#if defined(FWPROF_IRQS) && !defined(FWPROF_TIMER_IRQ)
#error "FWPROF_IRQS needs FWPROF_TIMER_IRQ, the number of your timer's interrupt"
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
#ifdef FWPROF_EVENTS
    config.events = &fwprof_events;
    config.clock = &FWPROF_EVENT_CLOCK;
#endif
#ifdef FWPROF_CLAIM_TIMER
    FWPROF_CLAIM_TIMER();
#endif
#ifdef FWPROF_IRQS
    FWPROF_RECORD_INTERRUPTS(FWPROF_IRQS, FWPROF_TIMER_IRQ);
#endif
    fwprof_autostart_status = fwprof_start(&config);
    if (atexit)
        atexit(stop);
}
