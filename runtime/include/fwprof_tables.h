/*
 * Tables in RAM: call counts, call times and a histogram. This is a part of fwprof.h; include that.
 *
 *     static const struct fwprof_config config = {
 *         .memory = memory, .memory_size = sizeof memory, .tables = &fwprof_counted_calls};
 *
 * With a transport, fwprof_flush sends them. Without one, `fwprof fetch` reads them through a
 * debugger, or fwprof_dump prints them.
 */
#ifndef FWPROF_TABLES_H
#define FWPROF_TABLES_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fwprof_tables;

/* Counts calls from -pg or -finstrument-functions. A timer's samples go to the transport. */
extern const struct fwprof_tables fwprof_counted_calls;
/* Counts the timer's samples by address. */
extern const struct fwprof_tables fwprof_histogram;
/* Both of the above, in half of the memory each. */
extern const struct fwprof_tables fwprof_calls_and_histogram;

#ifdef FWPROF_TIMED
/*
 * Counts and times calls from -finstrument-functions, in privileged code. It takes a block of
 * 1 KB or more, a clock, and no timer.
 */
extern const struct fwprof_tables fwprof_timed_calls;
#else
#define fwprof_timed_calls fwprof_timed_calls_needs_FWPROF_TIMED_defined_for_the_whole_build
#endif

/*
 * A free-running clock for timed calls and events. It must not go all the way round between two
 * calls or returns, nor half way between two samples. Where the configuration names none, the CPU's
 * cycle counter runs at `clock_hz`; for events, a clock with only `hz` gives it another rate.
 */
struct fwprof_clock {
    const volatile uint32_t *counter; /* A register. From 24 bits up, this is the fastest. */
    uint32_t (*read)(void);           /* Used where there is none, with interrupts masked. */
    uint32_t hz;
    uint8_t bits; /* It wraps at 2^bits: 8 to 32. 0 means 32. */
    bool counts_down;
    /* For events alone: null, or storing 1 here brings `counter` up to date, as on nRF chips. */
    volatile uint32_t *capture;
};

/* Turns the tables off, or on again; they start on. From anywhere, at any time. */
void fwprof_count(bool on);

/* Empties the tables or a flight recorder, in time proportional to their size. From anywhere. */
void fwprof_clear(void);

/*
 * Prints the tables or a flight recorder for `fwprof import`, as lines of under 160 characters that
 * end in "\n". Nothing is counted meanwhile. Not from an interrupt.
 */
void fwprof_dump(void (*print)(const char *line));

#ifdef FWPROF_TIMED
/*
 * A handler that is not instrumented calls these first and last, to have its time kept from the
 * code that it interrupts. On Cortex-M, an instrumented handler needs neither.
 */
void fwprof_interrupt_enter(void);
void fwprof_interrupt_leave(void);
#endif

#ifdef __cplusplus
}
#endif

#endif
