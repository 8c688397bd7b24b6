/*
 * The fwprof runtime: freestanding C99 with no heap, no library and no floating point.
 *
 *     static uint32_t memory[512];
 *     static const struct fwprof_config config = {
 *         .memory = memory, .memory_size = sizeof memory, .timer = &my_timer,
 *         .clock_hz = 64000000, .rate_hz = 1000, .transport = &fwprof_rtt};
 *     FWPROF_TIMER_HANDLER(TIM7_IRQHandler)
 *
 *     fwprof_start(&config);
 *
 * It profiles one core, or with FWPROF_CORES several. Each function says where it may be called
 * from. Start, flush and stop must not preempt one another.
 */
#ifndef FWPROF_H
#define FWPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FWPROF_EXTERN extern "C"
extern "C" {
#else
#define FWPROF_EXTERN extern
#endif

/* Keeps -pg and -finstrument-functions out of a function. */
#define FWPROF_NO_HOOKS __attribute__((no_instrument_function))

enum fwprof_status {
    FWPROF_OK = 0,
    FWPROF_ERROR_NO_MEMORY,     /* No block, or one too small for what is asked of it. */
    FWPROF_ERROR_NO_TIMER,      /* No timer, tables or events: nothing to record. */
    FWPROF_ERROR_NO_TRANSPORT,  /* Neither a transport nor tables: nowhere to record. */
    FWPROF_ERROR_RATE,          /* A rate or clock of 0, or a period that the timer cannot make. */
    FWPROF_ERROR_TIMER_IN_USE,  /* Something else runs the timer, as a HAL or RTOS does SysTick. */
    FWPROF_ERROR_RUNNING,       /* Started already. */
    FWPROF_ERROR_UNPRIVILEGED,  /* Only privileged code can set a timer up. */
    FWPROF_ERROR_TRANSPORT,     /* The host refused the file, or the RTT channel is not free. */
    FWPROF_ERROR_NO_CLOCK,      /* No clock is named, and the cycle counter is still. */
    FWPROF_ERROR_BAD_CLOCK,     /* The clock does not run, or its width will not do. */
    FWPROF_ERROR_TIMER_STOPPED, /* The timer was stopped, or taken over. */
    FWPROF_ERROR_UNSENT,        /* The RTT buffer is full; flush again once it has been read. */
    FWPROF_ERROR_CORES,         /* With FWPROF_CORES: see there. */
};

struct fwprof_timer_registers;

/*
 * A timer. Periods are in its own ticks, and differ each time. The runtime calls these from the
 * timer's interrupt, and from fwprof_start and fwprof_stop.
 */
struct fwprof_timer {
    /*
     * Starts or restarts it, with its interrupt enabled and not pending, to expire in `ticks`.
     * That may be as little as two ticks and two microseconds.
     */
    void (*start)(uint32_t ticks);
    /* Stops it, and clears its interrupt. */
    void (*stop)(void);
    /*
     * Clears the interrupt, and gives the ticks since it expired. A timer that cannot tell gives
     * 0, and then the time with interrupts masked is blamed on the code that unmasks them, and
     * the reported overhead is about a quarter too low. An NMI should tell too.
     */
    uint32_t (*acknowledge)(void);
    /* Makes it expire `ticks` after it last did; that moment is still to come. */
    void (*set_period)(uint32_t ticks);
    /* Optional. Whether it runs, with its interrupt enabled, as `start` left it. */
    bool (*is_running)(void);
    /* Optional. Whether something else uses it; asked before it is started. */
    bool (*is_taken)(void);
    /* The longest period that it can make; 0 means 2^32 - 1. */
    uint32_t max_period;
    /* The shortest mean period that it can keep up, if it has a limit of its own. */
    uint32_t min_period;
    /* The ticks that set_period loses each time, if any. They are made up, to keep the rate. */
    uint32_t slip;
    /*
     * Optional. What `acknowledge` would give, clearing nothing; the profiler measures its own cost
     * by it, and without it measures nothing. Only differences count, and `start` always follows,
     * so a timer that cannot count past its period may lengthen that here.
     */
    uint32_t (*elapsed)(void);
    /* With FWPROF_COMPARE_TIMER. */
    const struct fwprof_timer_registers *registers;
};

/*
 * Most timers expire when a count reaches a compare register. Describe one so, and name it in the
 * timer with FWPROF_COMPARE_TIMER; then only `start` and `stop` are left to write. A timer that
 * counts down and reloads with all ones fits too: `count` is its reload register, and `compare` is
 * its counter. One that counts up and expires as it overflows has no `compare`, and each period is
 * taken off its count.
 */
struct fwprof_timer_registers {
    volatile uint32_t *clear; /* Storing `clear_value` here clears the interrupt. */
    uint32_t clear_value;
    volatile uint32_t *count;   /* Less `compare`, the ticks since the expiry. */
    volatile uint32_t *compare; /* Each period is added to it. */
    uint32_t absent_bits;       /* 0xffff0000 for a timer of 16 bits. */
    volatile uint32_t *capture; /* Null, or storing 1 here brings `count` up to date. */
};

uint32_t fwprof_compare_acknowledge(void);
void fwprof_compare_set_period(uint32_t ticks);
uint32_t fwprof_compare_elapsed(void);

/* Among the initialisers of a struct fwprof_timer. */
#define FWPROF_COMPARE_TIMER(description)                                               \
    .acknowledge = fwprof_compare_acknowledge, .set_period = fwprof_compare_set_period, \
    .elapsed = fwprof_compare_elapsed, .registers = &(description)

/* A task of an RTOS. Zero it and set the first three fields whenever a task is created. */
struct fwprof_task {
    const char *name;  /* Its first 31 bytes are sent. May be null. */
    const void *stack; /* The lowest address; null where unknown, and then it is not copied. */
    size_t stack_size; /* In bytes. */
    uint32_t tag;      /* The runtime's own, as are the next two. */
    uint32_t announced;
    uint32_t identity; /* Not 0, and fixed for the task's life, once it has been switched to. */
    /* Optional, for events. */
    int16_t priority; /* The kernel's own number. */
    bool lower_is_urgent;
    bool is_idle;
};

struct fwprof_transport;
struct fwprof_stacks;
struct fwprof_rtos;
struct fwprof_tables;
struct fwprof_clock;
struct fwprof_events;

/* Leave what you do not need zero. A feature that the configuration does not name is not linked. */
struct fwprof_config {
    /* The runtime's one block, of 256 bytes or more. More rides out longer waits for the wire. */
    void *memory;
    size_t memory_size;

    const struct fwprof_timer *timer; /* Null to count calls without sampling. */
    uint32_t clock_hz;                /* The timer's ticks in a second. */
    uint32_t rate_hz;                 /* Mean samples in a second. */

    /* &fwprof_pull, &fwprof_rtt or &fwprof_semihosting. Null leaves tables or events in RAM. */
    const struct fwprof_transport *transport;

    /* &fwprof_stacks sends a call stack with each sample. A block of 2 KB will do. */
    const struct fwprof_stacks *stacks;
    size_t stack_bytes;    /* The most to read, which bounds a sample's time; 0 means 64 KB. */
    const void *stack_top; /* Of the main stack. On Cortex-M, null reads the vector table. */

    /* &fwprof_freertos or &fwprof_threadx. Any other RTOS calls fwprof_task_switch instead. */
    const struct fwprof_rtos *rtos;

    /* Tables in RAM: call counts, call times or a histogram. */
    const struct fwprof_tables *tables;
    const struct fwprof_clock *clock; /* For timed calls and events. */

    /* With fwprof_rtt: &_SEGGER_RTT and a free up channel of it. Null makes a control block. */
    void *rtt_control;
    unsigned rtt_channel;

    /* A sample more ticks late than this goes to [masked]. 0 learns it from the usual latency. */
    uint32_t late_ticks;
    /* The GNU build ID's note, where the linker script keeps it. It makes identity certain. */
    const void *build_id_note;
    /* Set it where code is execute-only. The host then cannot check the code against the ELF. */
    bool code_is_unreadable;
    uint8_t core; /* The number that reports give this core, without FWPROF_CORES. */

    /* &fwprof_events records timed events, by `clock`. They take half of a block of 2 KB or more.
     */
    const struct fwprof_events *events;
};

/* The application takes the bytes with fwprof_read, and sends them over any wire. */
extern const struct fwprof_transport fwprof_pull;
/* A debugger reads them from RAM, in the manner of SEGGER's RTT. */
extern const struct fwprof_transport fwprof_rtt;
/* A debugger writes them to the file fwprof.stream. With no debugger attached, the core faults. */
extern const struct fwprof_transport fwprof_semihosting;

extern const struct fwprof_stacks fwprof_stacks;
extern const struct fwprof_rtos fwprof_freertos;
extern const struct fwprof_rtos fwprof_threadx;

/*
 * Starts profiling. The configuration and the block must outlive it, so make them static.
 * After a stop, an unchanged configuration with no tables resumes the same stream. Any other start
 * discards what is unsent, and must not preempt fwprof_read. Not from an interrupt.
 */
enum fwprof_status fwprof_start(const struct fwprof_config *config);

/*
 * Sends what has been recorded, tables included, without waiting for a full frame; with
 * fwprof_pull, call fwprof_read until it gives 0. Not from an interrupt. After a stop, it only goes
 * on with what the stop could not send.
 */
enum fwprof_status fwprof_flush(void);

/* Stops the timer, and flushes. Not from an interrupt. It is harmless when nothing is running. */
enum fwprof_status fwprof_stop(void);

/*
 * With fwprof_pull: fills the buffer with the next bytes to send, and gives their number, or 0.
 * From 64 bytes up, each call gives whole frames, so log text may go out between two calls; 256
 * uses the wire best. From any one task or interrupt at a time, privileged or not.
 */
size_t fwprof_read(void *buffer, size_t size);

#if defined(FWPROF_CORES) && FWPROF_CORES > 1
/*
 * With -DFWPROF_CORES=N, up to 16, one program profiles N cores. Each core starts, flushes and
 * stops its own profiler, in code that stays on that core, with memory and a timer of its own.
 * There are no tables and no flight recorder. Events need one `clock` whose counter all cores read.
 *
 * The application defines this. It gives the calling core's number, below N, in any context.
 */
unsigned fwprof_core_id(void) __attribute__((pure));

/*
 * fwprof_read then gives all cores' bytes, on any core, in whole frames from 256 bytes up. For a
 * wire of each core's own, call this instead. A flush may give FWPROF_ERROR_UNSENT, as with RTT.
 */
size_t fwprof_read_core(unsigned core, void *buffer, size_t size);
#endif

/* Tells of the task that runs from now on, or null for none. From anywhere, at any time. */
void fwprof_task_switch(struct fwprof_task *task);

/* For timed calls alone: call it from FreeRTOS's traceTASK_SWITCHED_IN. */
void fwprof_freertos_switched(void);

/* The cause and the remedy, in words. */
const char *fwprof_status_text(enum fwprof_status status);

/*
 * Takes a sample, and sets the timer's next period. A port's interrupt handler calls it, with the
 * interrupted PC, the number of the interrupt that was interrupted (or 0), and the saved
 * registers in the port's own layout (or null).
 */
void fwprof_sample(uintptr_t pc, unsigned interrupt, const void *frame);

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

/* SysTick, on the core's clock. Only for a program in which nothing else uses it. */
extern const struct fwprof_timer fwprof_systick;

/* Interrupt handlers, for a vector table. They cannot be called from C. */
void fwprof_timer_handler(void);
void fwprof_systick_handler(void);

#if __ARM_ARCH_ISA_THUMB >= 2
#define FWPROF_JUMP(target) "b.w " #target
#else
#define FWPROF_JUMP(target) "ldr r0, 1f\n bx r0\n .align 2\n 1: .word " #target
#endif

#define FWPROF_HANDLER(name, target)                                     \
    FWPROF_EXTERN void name(void);                                       \
    __attribute__((naked, used, no_instrument_function)) void name(void) \
    {                                                                    \
        __asm__ volatile(FWPROF_JUMP(target));                           \
    }

/* Defines the interrupt handler `name` for the configuration's timer. An NMI will do. */
#define FWPROF_TIMER_HANDLER(name) FWPROF_HANDLER(name, fwprof_timer_handler)
/* The same for fwprof_systick, and faster. */
#define FWPROF_SYSTICK_HANDLER(name) FWPROF_HANDLER(name, fwprof_systick_handler)

#define FWPROF_DESCRIBED_HANDLER(name, target, description)                                        \
    FWPROF_EXTERN void name(void);                                                                 \
    __attribute__((naked, used, no_instrument_function)) void name(void)                           \
    {                                                                                              \
        __asm__ volatile("ldr r3, 2f\n" FWPROF_JUMP(target) "\n .align 2\n"                        \
                                                            "2: .word %c0" ::"i"(&(description))); \
    }

/* The same for a timer with a struct fwprof_timer_registers, and nearly as fast as SysTick's. */
#define FWPROF_COMPARE_HANDLER(name, description) \
    FWPROF_DESCRIBED_HANDLER(name, fwprof_compare_handler, description)
/* The same where that has a `capture`. */
#define FWPROF_CAPTURE_HANDLER(name, description) \
    FWPROF_DESCRIBED_HANDLER(name, fwprof_capture_handler, description)
/* The same where it has no `compare`. */
#define FWPROF_OVERFLOW_HANDLER(name, description) \
    FWPROF_DESCRIBED_HANDLER(name, fwprof_overflow_handler, description)

#else

/*
 * The architecture's own timer, where it has one: RISC-V's mtimecmp, Arm's generic timer, the
 * PowerPC decrementer, MIPS Count and Compare, SH-4's TMU0, or Blackfin's core timer.
 */
extern const struct fwprof_timer fwprof_cpu_timer;
/* The interrupt handler of the configuration's timer, for a vector. It cannot be called from C. */
void fwprof_timer_handler(void);
/* The same for fwprof_cpu_timer alone, and faster. */
void fwprof_cpu_timer_handler(void);

#endif

#ifdef __cplusplus
}
#endif

#include "fwprof_events.h"
#include "fwprof_tables.h"

#endif
