/*
 * To the compiler this is an ordinary call after the prologue, with the call site in a0. It counts
 * a pair that is in its first slot, and leaves all else to fwprof_count_call.
 */
#include "assembly.h"

#define MSTATUS_MIE 8

    .section .text._mcount, "ax"
    .global _mcount
    .type _mcount, @function
    .balign 4
_mcount:
    .cfi_startproc
#ifndef FWPROF_PORTABLE
    lla a2, fwprof_root             /* a2: the root */
    LOAD a3, 0(a2)
    li a4, FWPROF_GATE_COUNT
    bne a3, a4, 2f
    slli a3, ra, HASH_CALLEE_SHIFT
    add a3, a3, a0
    LOAD a4, ROOT_MULTIPLIER(a2)
    mul a3, a3, a4
#if __riscv_xlen == 64
    slli a3, a3, 32
#endif
    LOAD a4, ROOT_SLOTS(a2)
    mulhu a3, a3, a4
    li a4, ARC_SIZE
    mul a3, a3, a4
    LOAD a2, ROOT_TABLE(a2)
    add a2, a2, a3                  /* a2: the slot */
    csrrci a4, mstatus, MSTATUS_MIE /* a4: the earlier mask */
    LOAD a3, ARC_CALLER(a2)
    bne a3, a0, 1f
    LOAD a3, ARC_CALLEE(a2)
    bne a3, ra, 1f
    LOAD a3, ARC_COUNT(a2)
    addi a3, a3, 1
    beqz a3, 1f
    STORE a3, ARC_COUNT(a2)
    csrw mstatus, a4
    ret
1:  csrw mstatus, a4
#endif
2:  mv a1, ra
    tail fwprof_count_call
    .cfi_endproc
    .size _mcount, . - _mcount
