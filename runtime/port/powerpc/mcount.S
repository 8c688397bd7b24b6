/*
 * -pg stores LR at 4(r1) and calls this before the prologue; LR must be put back. It counts a pair
 * that is in its first slot, and leaves all else to fwprof_count_call. r0, r11, r12 and CTR are free.
 */
#include "../../core/offsets.h"

#define CALL_SITE 4
#define FRAME_CR 40
#define FRAME_CALLEE 44
#define FRAME_SIZE 48

.macro each_argument operation
    .irp number, 3, 4, 5, 6, 7, 8, 9, 10
    \operation %r\number, 4 * (\number - 1)(%r1)
    .endr
.endm

    .cfi_sections .debug_frame
    .section .text._mcount, "ax"
    .global _mcount
    .type _mcount, @function
    .balign 4
_mcount:
    .cfi_startproc
#ifndef FWPROF_PORTABLE
    lis %r12, fwprof_root@ha
    lwzu %r0, fwprof_root@l(%r12)   /* r12: the root */
    xoris %r0, %r0, FWPROF_GATE_COUNT@h
    cmplwi %r0, FWPROF_GATE_COUNT@l
    bne 2f
    mfmsr %r0
    mtctr %r0                       /* CTR: the earlier mask */
    mflr %r11
    slwi %r11, %r11, HASH_CALLEE_SHIFT
    lwz %r0, CALL_SITE(%r1)
    add %r11, %r11, %r0
    lwz %r0, ROOT_MULTIPLIER(%r12)
    mullw %r11, %r11, %r0
    lwz %r0, ROOT_SLOTS(%r12)
    mulhwu %r11, %r11, %r0
    mulli %r11, %r11, ARC_SIZE
    lwz %r12, ROOT_TABLE(%r12)
    wrteei 0
    lwzux %r11, %r12, %r11          /* r12: the slot; r11: its caller */
    lwz %r0, CALL_SITE(%r1)
    cmpw %r11, %r0
    bne 1f
    lwz %r11, ARC_CALLEE(%r12)
    mflr %r0
    cmpw %r11, %r0
    bne 1f
    lwz %r11, ARC_COUNT(%r12)
    addic. %r11, %r11, 1
    beq 1f
    stw %r11, ARC_COUNT(%r12)
    mfctr %r11
    wrtee %r11
    b 3f
1:  mfctr %r11
    wrtee %r11
#endif
2:  stwu %r1, -FRAME_SIZE(%r1)
    .cfi_def_cfa_offset FRAME_SIZE
    each_argument stw
    mfcr %r0                        /* One bit tells a variadic function of floating arguments. */
    stw %r0, FRAME_CR(%r1)
    lwz %r3, FRAME_SIZE + CALL_SITE(%r1)
    mflr %r4
    stw %r4, FRAME_CALLEE(%r1)
    .cfi_offset lr, FRAME_CALLEE - FRAME_SIZE
    bl fwprof_count_call
    lwz %r0, FRAME_CR(%r1)
    mtcr %r0
    each_argument lwz
    lwz %r0, FRAME_CALLEE(%r1)
    addi %r1, %r1, FRAME_SIZE
    .cfi_def_cfa_offset 0
    .cfi_register lr, 0
3:  mtctr %r0                       /* r0: the callee */
    lwz %r11, CALL_SITE(%r1)
    mtlr %r11
    bctr
    .cfi_endproc
    .size _mcount, . - _mcount
