/*
 * Starts the profiler before main, and stops it after. tools/build-firmware turns its options into
 * these macros, and leaves out the ones that do not apply:
 *
 *   PROFILE_MEMORY        the size of the runtime's block
 *   PROFILE_RATE          samples in a second, with PROFILE_TIMER_SYSTICK, _CPU, _TIMER or _NMI
 *   PROFILE_TRANSPORT     a struct fwprof_transport
 *   PROFILE_TABLES        a struct fwprof_tables, with FWPROF_TIMED if they need the clock
 *   PROFILE_STACK_BYTES   how much of the stack a sample reads
 *   PROFILE_EVENTS        record events, and with PROFILE_INTERRUPTS every handler of a Cortex-M
 *   PROFILE_KEEP          idle after main
 *
 * On a board with two cores, each runs this with a copy of the configuration.
 */
#include "board_profile.h"

#ifndef PROFILE_MEMORY
#define PROFILE_MEMORY 1024
#endif

#if defined PROFILE_TIMER_SYSTICK
#define TIMER .timer = &fwprof_systick, .clock_hz = BOARD_CPU_HZ
FWPROF_SYSTICK_HANDLER(SysTick_Handler)
#elif defined PROFILE_TIMER_CPU
#define TIMER .timer = &fwprof_cpu_timer, .clock_hz = BOARD_TIMER_HZ
#elif defined PROFILE_TIMER_NMI
#define TIMER .timer = &board_nmi_timer, .clock_hz = BOARD_TIMER_HZ
FWPROF_TIMER_HANDLER(NMI_Handler)
#elif defined PROFILE_TIMER_TIMER
#define TIMER .timer = &board_timer, .clock_hz = BOARD_TIMER_HZ
#ifdef BOARD_TIMER1_HANDLER
BOARD_SAMPLING_HANDLER()
#endif
#endif

#if defined PROFILE_EVENTS && defined PROFILE_KEEP
__attribute__((section(".noinit")))
#endif
static uint64_t board_profile_memory[(PROFILE_MEMORY + sizeof(uint64_t) - 1) / sizeof(uint64_t)];

static const struct fwprof_config config = {
    .memory = board_profile_memory,
    .memory_size = PROFILE_MEMORY,
#ifdef PROFILE_RATE
    TIMER,
    .rate_hz = PROFILE_RATE,
#endif
#ifdef PROFILE_TRANSPORT
    .transport = &PROFILE_TRANSPORT,
#endif
#ifdef PROFILE_TABLES
    .tables = &PROFILE_TABLES,
#endif
#if defined PROFILE_EVENTS
    .events = &fwprof_events,
    .clock = &board_event_clock,
#elif defined FWPROF_TIMED && defined BOARD_CYCLE_HZ
    .clock_hz = BOARD_CYCLE_HZ,
#elif defined FWPROF_TIMED
    .clock = &board_clock,
#endif
#ifdef PROFILE_STACK_BYTES
    .stacks = &fwprof_stacks,
    .stack_bytes = PROFILE_STACK_BYTES,
    .stack_top = board_stack_top,
#endif
};

#if defined FWPROF_CORES && FWPROF_CORES > 1
#define CORE board_core()

static const struct fwprof_config *own_config(void)
{
    static uint64_t second_memory[sizeof board_profile_memory / sizeof(uint64_t)];
    static struct fwprof_config configs[FWPROF_CORES];
    struct fwprof_config *own = &configs[CORE];
    *own = config;
    /* A sample waits for up to 20 microseconds while QEMU runs the other core. */
    own->late_ticks = own->clock_hz / 50000;
    if (CORE == 1) {
        own->memory = second_memory;
        own->stack_top = BOARD_CORE_STACK_TOP;
    }
    return own;
}
#else
#define CORE 0
#define own_config() (&config)
#endif

#if defined PROFILE_INTERRUPTS && defined FWPROF_THIS_INTERRUPT
static void record_interrupts(void)
{
    static uint32_t vectors[48] __attribute__((aligned(256)));
#if defined PROFILE_TIMER_SYSTICK
    int timer = -1;
#elif defined PROFILE_TIMER_TIMER
    int timer = BOARD_TIMER1_IRQ;
#else
    int timer = FWPROF_NO_IRQ;
#endif
    fwprof_record_interrupts(vectors, sizeof vectors / sizeof *vectors, timer);
}
#else
#define record_interrupts() ((void)0)
#endif

void board_before_main(void)
{
#ifdef PROFILE_EVENTS
    if (CORE == 0)
        board_event_clock_start();
    record_interrupts();
#endif
#ifdef FWPROF_TIMED
    board_clock_start();
#elif defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
    board_yield_to_profiler();
#endif
    if (fwprof_start(own_config()) != FWPROF_OK) {
        /* fwprof_status_text would add its strings to every measure of the runtime's size. */
        static const char text[] = "firmware: fwprof_start failed; check --rate and --memory\n";
        board_console_write(text, sizeof text - 1);
        board_exit(BOARD_FAULT_STATUS);
    }
}

__attribute__((noinline)) void board_idle(void)
{
    for (;;)
        __asm__ volatile(BOARD_WAIT_INSTRUCTION);
}

void board_after_main(void)
{
    fwprof_stop();
#ifdef PROFILE_KEEP
    board_idle();
#endif
}
