/*
 * -pg calls this after the prologue, with the call site in $1 and 8 bytes to pop; $ra must be put
 * back from $1. It counts a pair that is in its first slot, and leaves all else to
 * fwprof_count_call. $v0 may hold a static chain.
 */
#include "../../core/offsets.h"

#define CP0_STATUS $12
#define PUSHED 8
#define ARGUMENT_SPACE 16
#define FRAME_CALLEE 40
#define FRAME_SIZE 48

.macro each_saved_register operation
    .set offset, ARGUMENT_SPACE
    .irp register, $1, $v0, $a0, $a1, $a2, $a3, $ra
    \operation \register, offset($sp)
    .set offset, offset + 4
    .endr
.endm

    .set noreorder
    .set noat
    .cfi_sections .debug_frame
    .section .text._mcount, "ax"
    .global _mcount
    .type _mcount, @function
    .balign 4
_mcount:
    .cfi_startproc
    .cfi_def_cfa_offset PUSHED
#ifndef FWPROF_PORTABLE
    la $t0, fwprof_root             /* t0: the root */
    lw $t1, 0($t0)
    li $t2, FWPROF_GATE_COUNT
    bne $t1, $t2, 2f
    sll $t1, $ra, HASH_CALLEE_SHIFT
    addu $t1, $t1, $1
    lw $t2, ROOT_MULTIPLIER($t0)
    mul $t1, $t1, $t2
    lw $t2, ROOT_SLOTS($t0)
    multu $t1, $t2
    mfhi $t1
    li $t2, ARC_SIZE
    mul $t1, $t1, $t2
    lw $t0, ROOT_TABLE($t0)
    addu $t0, $t0, $t1              /* t0: the slot */
    di $t3                          /* t3: the earlier mask */
    ehb
    lw $t1, ARC_CALLER($t0)
    bne $t1, $1, 1f
    lw $t1, ARC_CALLEE($t0)
    bne $t1, $ra, 1f
    lw $t1, ARC_COUNT($t0)
    addiu $t1, $t1, 1
    beqz $t1, 1f
    move $t9, $ra
    sw $t1, ARC_COUNT($t0)
    mtc0 $t3, CP0_STATUS            /* QEMU would overlook it in a delay slot. */
    move $ra, $1
    jr $t9
    addiu $sp, $sp, PUSHED
1:  mtc0 $t3, CP0_STATUS
#endif
2:  addiu $sp, $sp, -FRAME_SIZE
    .cfi_adjust_cfa_offset FRAME_SIZE
    each_saved_register sw
    .cfi_rel_offset $ra, FRAME_CALLEE
    move $a1, $ra
    jal fwprof_count_call
    move $a0, $1
    each_saved_register lw
    move $t9, $ra
    addiu $sp, $sp, FRAME_SIZE
    .cfi_adjust_cfa_offset -FRAME_SIZE
    .cfi_register $ra, $t9
    move $ra, $1                    /* t9: the callee */
    jr $t9
    addiu $sp, $sp, PUSHED
    .cfi_endproc
    .size _mcount, . - _mcount
