/* What RISC-V offers the tables. core/tables.h states the contract. Assembly includes it too. */
#ifndef FWPROF_CPU_CALLS_H
#define FWPROF_CPU_CALLS_H

#define FWPROF_PORT_STACK_SLACK 0

/* FWPROF_PORTABLE leaves every call to the C, for tests to compare the two. RV32E has too few
 * registers for the assembly. */
#if !defined FWPROF_PORTABLE && !defined __riscv_32e
#define FWPROF_PORT_HOOKS
#define FWPROF_PORT_FAST_TIMING
/* Also the most ticks between two hooks whose time fits a signed word. */
#define FWPROF_PORT_FAST_CLOCK_KEY (1 << (31 - FWPROF_TICK_SHIFT))
#define FWPROF_PORT_ROOT_ALIGNMENT 16
#endif

#endif
