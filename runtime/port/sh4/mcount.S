/*
 * -pg pushes PR and calls this before the prologue. It counts a pair that is in its first slot, and
 * leaves all else to fwprof_count_call. Only r0 and r1 are free.
 */
#include "../../core/offsets.h"

#define SR_ALL_LEVELS_MASKED 0xf0

.macro push register
    mov.l \register, @-r15
    .cfi_adjust_cfa_offset 4
.endm

.macro pop register
    mov.l @r15+, \register
    .cfi_adjust_cfa_offset -4
.endm

    .cfi_sections .debug_frame
    .section .text.mcount, "ax"
    .global mcount, _mcount
    .type mcount, @function
    .balign 4
mcount:
_mcount:
    .cfi_startproc
    push r2
    push r3
#ifndef FWPROF_PORTABLE
    mov.l .Lroot, r1                /* r1: the root */
    mov.l @r1, r0
    mov.l .Lgate, r2
    cmp/eq r0, r2
    bf 2f
    sts pr, r0
    shll8 r0
    add r0, r0                      /* shifted by HASH_CALLEE_SHIFT */
    mov.l @(8, r15), r3             /* r3: the call site */
    add r3, r0
    mov.l @(ROOT_MULTIPLIER, r1), r2
    mul.l r0, r2
    sts macl, r0
    mov.l @(ROOT_SLOTS, r1), r2
    dmulu.l r0, r2
    sts mach, r0
    mov #ARC_SIZE, r2
    mul.l r0, r2
    sts macl, r0
    mov.l @(ROOT_TABLE, r1), r1
    add r0, r1                      /* r1: the slot */
    stc sr, r2                      /* r2: the earlier mask */
    mov r2, r0
    or #SR_ALL_LEVELS_MASKED, r0
    ldc r0, sr
    mov.l @r1+, r0
    cmp/eq r0, r3
    bf 1f
    mov.l @r1+, r0
    sts pr, r3
    cmp/eq r0, r3
    bf 1f
    mov.l @r1, r0
    add #1, r0
    tst r0, r0
    bt 1f
    mov.l r0, @r1
    ldc r2, sr
    .cfi_remember_state
    pop r3
    rts
    pop r2
    .cfi_restore_state
1:  ldc r2, sr
#endif
2:  .irp register, r4, r5, r6, r7
    push \register
    .endr
    sts pr, r5
    push r5
    .cfi_rel_offset pr, 0
    mov.l .Lcount_call, r0
    jsr @r0
    mov.l @(28, r15), r4            /* the call site, above the seven words */
    lds.l @r15+, pr
    .cfi_adjust_cfa_offset -4
    .cfi_restore pr
    .irp register, r7, r6, r5, r4, r3
    pop \register
    .endr
    rts
    pop r2
    .balign 4
.Lroot:
    .long fwprof_root
.Lgate:
    .long FWPROF_GATE_COUNT
.Lcount_call:
    .long fwprof_count_call
    .cfi_endproc
    .size mcount, . - mcount
