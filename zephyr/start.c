/* Starts the profiler before main, as Kconfig and the devicetree describe it. */
#include <zephyr/init.h>

#include "module.h"

#ifdef CONFIG_FWPROF_OWN_TIMER
#define TIMER_HZ CONFIG_FWPROF_OWN_TIMER_HZ
#define TIMER_IRQ CONFIG_FWPROF_OWN_TIMER_IRQ
#else
#include "choose_timer.h"
#define TIMER_HZ fwprof_zephyr_timer_hz
#endif

#if defined(CONFIG_FWPROF_RTT) && defined(CONFIG_USE_SEGGER_RTT)
#include <SEGGER_RTT.h>
#endif

#ifdef CONFIG_FWPROF_ZERO_LATENCY
#define TIMER_FLAGS IRQ_ZERO_LATENCY
#else
#define TIMER_FLAGS 0
#endif

/* The vector table names main's stack, which becomes a thread's. Handlers run on this one. */
K_KERNEL_STACK_ARRAY_DECLARE(z_interrupt_stacks, CONFIG_MP_MAX_NUM_CPUS, CONFIG_ISR_STACK_SIZE);

/* A flight recorder outlasts a reset. A debugger reads the block, and does not see a data cache. */
#if defined(CONFIG_FWPROF_FLIGHT_RECORDER) && !defined(CONFIG_NOCACHE_MEMORY)
#define PLACE __noinit
#else
#define PLACE __nocache
#endif
static PLACE uint32_t memory[CONFIG_FWPROF_MEMORY_SIZE / sizeof(uint32_t)];

#if defined(CONFIG_FWPROF_CYCLE_COUNTER_HZ) && CONFIG_FWPROF_CYCLE_COUNTER_HZ
static const struct fwprof_clock event_clock = {.hz = CONFIG_FWPROF_CYCLE_COUNTER_HZ};
#elif defined(CONFIG_FWPROF_EVENTS)
static const struct fwprof_clock event_clock = {.read = sys_clock_cycle_get_32,
                                                .hz = CONFIG_SYS_CLOCK_HW_CYCLES_PER_SEC};
#endif

const struct fwprof_config fwprof_zephyr_config = {
    .memory = memory,
    .memory_size = sizeof memory,
    .timer = &fwprof_zephyr_timer,
    .clock_hz = TIMER_HZ,
    .rate_hz = CONFIG_FWPROF_RATE_HZ,
    .rtos = &fwprof_zephyr_threads,
#ifdef CONFIG_FWPROF_UART
    .transport = &fwprof_pull,
#elif defined(CONFIG_FWPROF_RTT)
    .transport = &fwprof_rtt,
#ifdef CONFIG_USE_SEGGER_RTT
    /* The console has the first channel, and SystemView the second. */
    .rtt_control = &_SEGGER_RTT,
    .rtt_channel = CONFIG_SEGGER_RTT_MAX_NUM_UP_BUFFERS - 1,
#endif
#endif
#ifdef CONFIG_FWPROF_STACKS
    .stacks = &fwprof_stacks,
    .stack_bytes = CONFIG_FWPROF_STACK_BYTES,
    .stack_top = z_interrupt_stacks[0] + sizeof z_interrupt_stacks[0],
#endif
#ifdef CONFIG_FWPROF_EVENTS
    .events = &fwprof_events,
    .clock = &event_clock,
#endif
};

static int start(void)
{
#ifndef CONFIG_FWPROF_OWN_TIMER
    /* Direct, because the kernel's wrapper would hide the interrupted code's registers. */
    IRQ_DIRECT_CONNECT(TIMER_IRQ, 0, fwprof_zephyr_handler, TIMER_FLAGS);
#endif
#ifdef CONFIG_FWPROF_INTERRUPTS
    FWPROF_RECORD_INTERRUPTS(CONFIG_NUM_IRQS, TIMER_IRQ);
#endif
#ifdef CONFIG_FWPROF_UART
    if (!fwprof_zephyr_uart_start()) {
        printk("fwprof: the UART chosen as fwprof,uart is not ready, or has no interrupts\n");
        return 0;
    }
#endif
    enum fwprof_status status = fwprof_start(&fwprof_zephyr_config);
    if (status != FWPROF_OK)
        printk("fwprof: %s\n", fwprof_status_text(status));
    return 0;
}

SYS_INIT(start, APPLICATION, 0);
