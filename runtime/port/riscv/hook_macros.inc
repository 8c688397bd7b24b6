/* For mcount.S and time.S. */
#include "../../core/timing_offsets.h"
#include "assembly.h"
#include "fwprof_cpu_calls.h"

#define MSTATUS_MIE 8

/* Each hook has its own section, so that a build links only those that its compiler calls. */
.macro hook name
    .section .text.\name, "ax"
    .global \name
    .type \name, @function
    .balign 4
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

/* `find_root` prepares `base` for `load_root`, which reaches the first four fields. */
#if __riscv_xlen == 32 && !defined __PIC__
.macro find_root base
    lui \base, %hi(fwprof_root)
.endm
.macro load_root to, offset, base
    lw \to, %lo(fwprof_root + \offset)(\base)
.endm
#else
.macro find_root base
    lla \base, fwprof_root
.endm
.macro load_root to, offset, base
    LOAD \to, \offset(\base)
.endm
#endif

/* As fwprof_hash, at the top of the register, so that a product's upper half is a slot's number. */
.macro hash_pair hash, caller, callee, multiplier
    slli \hash, \callee, HASH_CALLEE_SHIFT
    add \hash, \hash, \caller
    mul \hash, \hash, \multiplier
#if __riscv_xlen == 64
    slli \hash, \hash, 32
#endif
.endm
