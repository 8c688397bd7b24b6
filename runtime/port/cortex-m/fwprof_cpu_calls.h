/* What Cortex-M offers the tables. core/tables.h states the contract. Assembly includes it too. */
#ifndef FWPROF_CPU_CALLS_H
#define FWPROF_CPU_CALLS_H

#define FWPROF_PORT_HOOKS
#define FWPROF_PORT_STACK_SLACK 0

#if __ARM_ARCH_ISA_THUMB >= 2
#define FWPROF_PORT_ATOMICS
#define FWPROF_PORT_KEY_OFFSET 1
#define FWPROF_PORT_CLOCK_REGISTER (&FWPROF_DWT_CYCLES)
/* FWPROF_PORTABLE leaves every call to the C, for tests to compare the two. */
#ifndef FWPROF_PORTABLE
#define FWPROF_PORT_FAST_COUNTING
#define FWPROF_PORT_FAST_TIMING
#define FWPROF_PORT_HOOK_PUSH 36
#endif
#endif

#endif
