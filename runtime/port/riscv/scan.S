/* The two loops over words in the scan of a stack; core/stack_scan.c is their model. */
#include "../../core/stack_scan.h"
#include "assembly.h"

#ifndef FWPROF_PORTABLE

.macro function name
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

/* a0: the words. */
function fwprof_port_hash_block
    li a1, SCAN_MULTIPLIER
    LOAD a2, 0(a0)                  /* a2: the hash */
    .set offset, WORD
    .rept FWPROF_BLOCK_WORDS - 2
    LOAD a3, offset(a0)
    mul a2, a2, a1
    add a2, a2, a3
    .set offset, offset + WORD
    .endr
    LOAD a0, offset(a0)
    mul a2, a2, a1
    add a0, a0, a2
    ret
end fwprof_port_hash_block

.macro pick offset, bit
    LOAD a4, \offset(a1)
    bltu a4, a3, 9f
    andi a4, a4, 1
    bnez a4, 9f
    addi a0, a0, \bit
9:
.endm

/*
 * a0: the scan; a1: the words; a2: their number. A frame pointer is even, as a return address is,
 * and needs no test of its own. It goes from the last word, five at a time while it can.
 */
function fwprof_port_pick_words
    LOAD a3, SCAN_FLOOR(a0)         /* a3: the floor */
    li a0, 0                        /* a0: the mask */
    slli a2, a2, WORD / 4 + 1
    addi a5, a1, 5 * WORD           /* a5: the least end of five words */
    add a1, a1, a2                  /* a1: the end of those that are left */
    bltu a1, a5, 2f
1:  slli a0, a0, 5
    pick -1*WORD, 16
    pick -2*WORD, 8
    pick -3*WORD, 4
    pick -4*WORD, 2
    pick -5*WORD, 1
    addi a1, a1, -5 * WORD
    bgeu a1, a5, 1b
2:  addi a5, a5, -5 * WORD
    beq a1, a5, 4f
3:  slli a0, a0, 1
    pick -WORD, 1
    addi a1, a1, -WORD
    bne a1, a5, 3b
4:  ret
end fwprof_port_pick_words

#endif
