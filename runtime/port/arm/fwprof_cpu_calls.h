/* What Arm offers the tables. core/tables.h states the contract. */
#ifndef FWPROF_CPU_CALLS_H
#define FWPROF_CPU_CALLS_H

#define FWPROF_PORT_STACK_SLACK 0

#endif
