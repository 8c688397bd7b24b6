/* What RISC-V offers the tables. core/tables.h states the contract. Assembly includes it too. */
#ifndef FWPROF_CPU_CALLS_H
#define FWPROF_CPU_CALLS_H

#define FWPROF_PORT_STACK_SLACK 0

/* FWPROF_PORTABLE leaves every call to the C, for tests to compare the two. */
#ifndef FWPROF_PORTABLE
#define FWPROF_PORT_HOOKS
#define FWPROF_PORT_FAST_TIMING
/* Also the most ticks between two hooks whose time fits a signed word. */
#define FWPROF_PORT_FAST_CLOCK_KEY (1 << (31 - FWPROF_TICK_SHIFT))
#define FWPROF_PORT_ROOT_ALIGNMENT 16
#endif

#endif
