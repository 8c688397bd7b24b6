/*
 * What the core needs of a CPU. A port is a folder on the include path, with a fwprof_cpu.h that
 * defines the following, as FWPROF_INLINE functions or as declarations of its own sources:
 *
 *   uintptr_t fwprof_port_mask(void)            Masks interrupts, and gives the earlier state.
 *   void fwprof_port_unmask(uintptr_t state)    Puts that state back.
 *   unsigned fwprof_port_interrupt(void)        The running interrupt; 0 for none, or if unknown.
 *   bool fwprof_port_is_privileged(void)        Whether the running code may touch the timer.
 *   void fwprof_port_clock_start(void)          Starts the cycle counter, if there is one.
 *   uint32_t fwprof_port_clock(void)            Reads it: it counts up, or stays at 0.
 *   uintptr_t fwprof_port_stack_top(void)       Of the main stack; 0 if only the user can know.
 *   void fwprof_port_registers(const void *frame, struct fwprof_registers *registers)
 *       Reads the frame that the port's handler gave to fwprof_sample. `registers` is zeroed.
 *
 * It may also define:
 *
 *   FWPROF_PORT_SEMIHOSTING      and intptr_t fwprof_port_semihost(unsigned operation,
 *                                const uintptr_t arguments[3]), for the two operations below.
 *   FWPROF_PORT_CLOCK_BITS       where the clock is narrower than 32 bits.
 *   FWPROF_PORT_NARROW_MULTIPLY  where a 64-bit product would call libgcc.
 *   FWPROF_PORT_DIVIDES          where a 32-bit division would not.
 *   FWPROF_PORT_FENCE()          where a debugger may see two stores out of order.
 *   FWPROF_PORT_SAMPLES_TASKS    where it has the fwprof_kernel_sample of core/tasks.h.
 *   FWPROF_PORT_PASSES_LATENESS  where the fast handlers call fwprof_sample_slowly themselves.
 *   FWPROF_PORT_RECORDS_EVENTS   where assembly has the fast paths of core/events.c, and
 *   FWPROF_PORT_EVENT_STEP       where those want the clock's ticks multiplied by more than 1.
 *   FWPROF_PORT_STORES_UNALIGNED where it is little-endian, and may store a word at any address.
 *   FWPROF_PORT_COPIES_RUNS      where fwprof_cpu_encoder.h has the inner loop of core/encoder.c.
 *   FWPROF_PORT_PROCESS_STACK    where `process_sp` tells a task's stack from the main one.
 *   FWPROF_PORT_IS_RETURN_ADDRESS(word)  where not just any even word could be one.
 *   FWPROF_PORT_LOWEST_RETURN_ADDRESS()  where a call may lie in the first 64 bytes of memory.
 *   FWPROF_PORT_SCAN             where assembly has core/stack_scan.h's fwprof_scan_blocks,
 *   FWPROF_PORT_SCAN_LOOPS       or only the two loops that it declares.
 *   FWPROF_PORT_EXCEPTION_WORDS  where a stack goes on through exception frames: the words of one,
 *                                and fwprof_port_exception_word, as on Cortex-M.
 */
#ifndef FWPROF_PORT_H
#define FWPROF_PORT_H

#include "../include/fwprof.h"
#include "cores.h"

#define FWPROF_INLINE __attribute__((no_instrument_function, always_inline)) static inline

/* For all but the fast paths: small matters more than quick, whatever the user's -O says. */
#if defined(__clang__) && defined(__OPTIMIZE__)
#define FWPROF_SMALL __attribute__((no_instrument_function, noinline, minsize))
#else
#define FWPROF_SMALL __attribute__((no_instrument_function, noinline, cold))
#endif

/* For a static function that is given the state's address, which GCC would otherwise load anew. */
#ifdef __clang__
#define FWPROF_STEP FWPROF_SMALL static
#else
#define FWPROF_STEP FWPROF_SMALL __attribute__((noipa)) static
#endif

/* Keeps the compiler from moving memory accesses across it. */
#define FWPROF_BARRIER() __asm__ volatile("" ::: "memory")

/* Hides what a variable holds, where the compiler would make more code of knowing it. */
#define FWPROF_OPAQUE(variable) __asm__("" : "+r"(variable))

enum fwprof_semihosting_operation {
    /* Name, mode (5: create, write, binary), the name's length. Gives a handle, or -1. */
    FWPROF_SEMIHOSTING_OPEN = 1,
    /* Handle, data, size. Gives the number of bytes that were not written. */
    FWPROF_SEMIHOSTING_WRITE = 5,
};

#define FWPROF_MAX_GENERAL_REGISTERS 9

/* Of the interrupted code. */
struct fwprof_registers {
    uintptr_t sp;
    uintptr_t link;       /* 0 on a CPU whose calls push the return address. */
    uintptr_t process_sp; /* With FWPROF_PORT_PROCESS_STACK; equal to `sp` if that is in use. */
    /* A run of registers that holds the frame pointer: the first's DWARF number, and how many. */
    unsigned first;
    unsigned count;
    uintptr_t general[FWPROF_MAX_GENERAL_REGISTERS + 1]; /* The last is the core's own. */
};

#include "fwprof_cpu.h"

#ifndef FWPROF_PORT_CLOCK_BITS
#define FWPROF_PORT_CLOCK_BITS 32
#endif

#ifndef FWPROF_PORT_IS_RETURN_ADDRESS
#define FWPROF_PORT_IS_RETURN_ADDRESS(word) ((word) % 2 == 0)
#endif

/* Small numbers abound on a stack, and those bytes hold vectors or start-up code. */
#define FWPROF_VECTOR_BYTES 64u
#ifndef FWPROF_PORT_LOWEST_RETURN_ADDRESS
#define FWPROF_PORT_LOWEST_RETURN_ADDRESS() FWPROF_VECTOR_BYTES
#endif

#ifndef FWPROF_PORT_FENCE
#define FWPROF_PORT_FENCE() FWPROF_BARRIER()
#endif

#endif
