/*
 * -pg calls this after the prologue, so only the frame pointer leads to the call site: build with
 * -fno-omit-frame-pointer too. It counts a pair that is in its first slot, and leaves all else to
 * fwprof_count_call. Arguments are on the stack, and the compiler keeps a0 and a1.
 */
#include "../../core/offsets.h"

#define SR_ALL_LEVELS_MASKED 0x2700
#define CALL_SITE 4(%a6)

    .cfi_sections .debug_frame
    .section .text._mcount, "ax"
    .global _mcount
    .type _mcount, @function
    .balign 4
_mcount:
    .cfi_startproc
#ifndef FWPROF_PORTABLE
    lea fwprof_root, %a1            /* a1: the root */
    move.l #FWPROF_GATE_COUNT, %d0
    cmp.l (%a1), %d0
    bne 2f
    move.l (%sp), %d0
    moveq #HASH_CALLEE_SHIFT, %d1
    lsl.l %d1, %d0
    add.l CALL_SITE, %d0
    mulu.l ROOT_MULTIPLIER(%a1), %d0
    moveq #16, %d1                  /* as the C does with FWPROF_PORT_NARROW_MULTIPLY */
    lsr.l %d1, %d0
    mulu.l ROOT_SLOTS(%a1), %d0
    lsr.l %d1, %d0
    mulu.w #ARC_SIZE, %d0
    move.l ROOT_TABLE(%a1), %a0
    add.l %d0, %a0                  /* a0: the slot */
    move.w %sr, %d1                 /* d1: the earlier mask */
    move.w #SR_ALL_LEVELS_MASKED, %sr
    move.l CALL_SITE, %d0
    cmp.l (%a0)+, %d0
    bne 1f
    move.l (%sp), %d0
    cmp.l (%a0)+, %d0
    bne 1f
    move.l (%a0), %d0
    addq.l #1, %d0
    beq 1f
    move.l %d0, (%a0)
    move.w %d1, %sr
    rts
1:  move.w %d1, %sr
#endif
2:  move.l (%sp), -(%sp)
    .cfi_adjust_cfa_offset 4
    move.l CALL_SITE, -(%sp)
    .cfi_adjust_cfa_offset 4
    jsr fwprof_count_call
    addq.l #8, %sp
    .cfi_adjust_cfa_offset -8
    rts
    .cfi_endproc
    .size _mcount, . - _mcount
