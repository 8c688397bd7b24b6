/* The machine timer's addresses: those of hart 0 in the usual CLINT. Define yours with -D. */
#ifndef FWPROF_TIMER_H
#define FWPROF_TIMER_H

#ifndef FWPROF_RISCV_MTIME
#define FWPROF_RISCV_MTIME 0x0200bff8
#endif
#ifndef FWPROF_RISCV_MTIMECMP
#define FWPROF_RISCV_MTIMECMP 0x02004000
#endif

#endif
