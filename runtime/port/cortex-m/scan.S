/*
 * The scan of a stack; core/stack_scan.c is its model. Thumb-2 does all of fwprof_scan_blocks, and
 * Thumb-1 the two loops over words. Stores are of single bytes, since unaligned ones may trap.
 */
#include "../../core/stack_scan.h"

#ifndef FWPROF_PORTABLE

    .syntax unified
    .thumb
    .cfi_sections .debug_frame

.macro function name
    .section .text.\name, "ax", %progbits
    .balign 4
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .ltorg
    .size \name, . - \name
.endm

/* No code runs in the last so many bytes of memory. */
#define SYSTEM_BYTES 0x20000000

#if __ARM_ARCH_ISA_THUMB >= 2

#define BLOCK_BYTES (4 * FWPROF_BLOCK_WORDS)

from        .req r1
multiplier  .req r2
hash        .req r3
/* While hashing; r4 to r10 hold words. */
slot        .req r0
stack_end   .req lr
/* While picking the words to keep; r8 to r12 hold words, and lr is scratch. */
kept_end    .req r0
low         .req r4     /* Halved. */
high        .req r5
floor       .req r6     /* Plus SYSTEM_BYTES. */
mask        .req r7
/* While packing them; hash and mask become scratch. */
out         .req r4
unsent      .req r5     /* The slot after the last that was sent. */
limit       .req r6
cache_end   .req r8
cache_bits  .req r9
code        .req r10
kept        .req r11    /* The next of the words. */
this_slot   .req r12

/* The frame. It starts with what r0 and r3 to r7 need for picking. */
#define PACKING 24      /* out, unsent, limit, cache_end, cache_bits, code */
#define DATA 48
#define TOP 52
#define SLOT 56
#define END 60
#define KEPT 64
#define SCAN (KEPT + BLOCK_BYTES)

/*
 * Rotated right by one, an odd word is higher than any even one, so the first comparison passes
 * over the even words below `low`, which are most. The second passes over small numbers of either
 * sign.
 */
.macro pick number, word
.Lword\number:
    cmp low, \word, ror #1
    bhi 2f
    add lr, \word, #SYSTEM_BYTES
    cmp lr, floor
    blo 2f
    cmp \word, high
    bls 1f
    tst \word, #1
    beq 2f
1:  mla hash, hash, multiplier, \word
    orr mask, #1 << \number
    str \word, [kept_end], #4
2:
.endm

.macro pick_five a, b, c, d, e
    ldm from!, {r8-r12}
    pick \a, r8
    pick \b, r9
    pick \c, r10
    pick \d, r11
    pick \e, r12
.endm

/*
 * r0: the scan; r1: the first word; r2: its number in the block; r3: the block's slot. It may read
 * four words below the first, where a stack has the timer's exception frame.
 */
function fwprof_scan_blocks
    push {r0, r4-r11, lr}
    .cfi_def_cfa_offset 40
    .cfi_offset lr, -4
    ldm r0!, {r4-r11, lr}           @ From `out` to `end`.
    sub unsent, r3, r5, lsl #3
    mov r12, r3
    sub sp, #BLOCK_BYTES
    .cfi_def_cfa_offset 100
    mov r3, sp
    push {r4-r12, lr}
    .cfi_def_cfa_offset 140
    ldm r0, {r0, r5, r6}            @ low, high, floor
    mov lr, r2
    lsr r8, r0, #1
    mov kept_end, r3
    movs hash, #0
    mvn low, #BLOCK_BYTES / 2 - 1   @ To be added to half a block's end.
    add floor, #SYSTEM_BYTES
    movs mask, #0
    push {r0, r3-r7}
    .cfi_def_cfa_offset 164
    mov low, r8
    ldr multiplier, =SCAN_MULTIPLIER
    str multiplier, [r12]           @ SCAN_NO_HASH
    adr r8, 2f
    ldrb r8, [r8, lr]
    sub from, r8
    ldm from!, {r8-r12}
    tbh [pc, lr, lsl #1]
1:  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
    .short (.Lword\number - 1b) / 2
    .endr
2:  .rept 3
    .byte 0, 4, 8, 12, 16
    .endr
    .ltorg
    .balign 2

.Lchanged:
    str hash, [slot, #-8]!
    str slot, [sp, #SLOT]
    ldm sp, {r0, r3-r7}
    add low, low, from, lsr #1
    subs from, #BLOCK_BYTES
    pick_five 0, 1, 2, 3, 4
    pick_five 5, 6, 7, 8, 9
    pick_five 10, 11, 12, 13, 14
    mla hash, hash, multiplier, mask
    ldrd this_slot, stack_end, [sp, #SLOT]
    ldr r4, [this_slot, #4]
    cmp r4, hash
    bne .Lpack
    add slot, this_slot, #8
    cmp from, stack_end
    beq .Ldone

.Lhash:
    ldm from!, {r3-r10}
    .irp word, r4, r5, r6, r7, r8, r9, r10
    mla hash, hash, multiplier, \word
    .endr
    ldm from!, {r4-r10}
    .irp word, r4, r5, r6, r7, r8, r9, r10
    mla hash, hash, multiplier, \word
    .endr
    ldr r4, [slot], #8
    cmp r4, hash
    bne .Lchanged
    cmp from, stack_end
    bne .Lhash

.Ldone:
    ldrd out, unsent, [sp, #PACKING]
    add sp, #SCAN
    .cfi_remember_state
    .cfi_def_cfa_offset 40
    ldr r2, [sp]
    subs r5, slot, unsent
    lsrs r5, #3
    strd out, r5, [r2]              @ out, skipped
    pop {r1, r4-r11, pc}
    .cfi_restore_state

.Lpack:
    add r4, sp, #PACKING
    ldm r4, {r4-r6, r8-r10}
    cmp out, limit
    bhs .Lfull
    str hash, [this_slot, #4]
    subs r5, this_slot, unsent
    bne .Lskipped
1:  mul r6, hash, multiplier
    lsrs r6, #FWPROF_KNOWN_BLOCK_SHIFT
    bics r6, cache_bits
    lsrs r6, #1
    ldr r5, [cache_end, r6, lsl #2]
    cmp r5, hash
    beq .Lknown
    str hash, [cache_end, r6, lsl #2]
    add kept, sp, #KEPT
    subs r6, mask, #1
    tst r6, mask
    beq .Lsparse
    lsrs r6, mask, #8
    adds r6, #FWPROF_ITEM_BLOCK
    strb r6, [out], #1
    strb mask, [out], #1

/* fwprof_put_value. r3: the word; r6: its last byte. */
.Lvalue:
    ldr r3, [kept], #4
    orr r6, cache_bits, r3, lsr #1
    ldr r5, [cache_end, r6, lsl #2]
    cmp r5, r3
    beq 4f
    str r3, [cache_end, r6, lsl #2]
    cmp r3, #1 << FWPROF_SMALL_BITS
    blo 5f
    eor r6, code, r3
    lsrs r5, r6, #FWPROF_CODE_BITS
    bne 6f
2:  lsrs r5, r6, #16
    strb r5, [out], #1
3:  lsrs r5, r6, #8
    strb r5, [out], #1
4:  strb r6, [out], #1
    cmp kept, kept_end
    bne .Lvalue
.Lpacked:
    add slot, this_slot, #8
    strd out, slot, [sp, #PACKING]
    cmp from, stack_end
    bne .Lhash
    b .Ldone

5:  orr r6, r3, #FWPROF_VALUE_SMALL << 8
    b 3b
6:  ldrd r7, r6, [sp, #DATA]        @ data, top
    subs r6, r3
    ror r5, r6, #2
    orr r6, r5, #FWPROF_VALUE_BELOW_TOP << 8
    lsrs r5, #FWPROF_SMALL_BITS
    beq 3b
    eors r7, r3
    orr r6, r7, #FWPROF_VALUE_DATA << 16
    lsrs r7, #FWPROF_DATA_BITS
    beq 2b
    movs r5, #FWPROF_VALUE_PLAIN | 4
    strb r5, [out], #1
    lsrs r5, r3, #24
    strb r5, [out], #1
    mov r6, r3
    b 2b

.Lsparse:
    clz r6, mask
    rsb r6, r6, #FWPROF_ITEM_SPARSE_BLOCK + 32
    strb r6, [out], #1
    cmp mask, #0
    bne .Lvalue
    b .Lpacked

.Lknown:
    adds r6, #FWPROF_ITEM_KNOWN_BLOCK
    strb r6, [out], #1
    b .Lpacked

7:  movs r6, #FWPROF_LONGEST_SKIP
    strb r6, [out], #1
    subs r5, #8 * FWPROF_LONGEST_SKIP
.Lskipped:
    cmp r5, #8 * FWPROF_LONGEST_SKIP
    bhi 7b
    lsrs r5, #3
    strb r5, [out], #1
    b 1b

.Lfull:
    mov slot, this_slot
    str multiplier, [slot]          @ SCAN_NO_HASH
    b .Ldone
end fwprof_scan_blocks

#else

/* r0: the words. */
function fwprof_port_hash_block
    push {r4, r5, r6, lr}
    .cfi_def_cfa_offset 16
    .cfi_offset lr, -4
    movs r6, r0
    ldr r1, =SCAN_MULTIPLIER
    ldm r6!, {r0, r2, r3}
    .irp word, r2, r3
    muls r0, r1, r0
    adds r0, \word
    .endr
    .rept 3
    ldm r6!, {r2, r3, r4, r5}
    .irp word, r2, r3, r4, r5
    muls r0, r1, r0
    adds r0, \word
    .endr
    .endr
    pop {r4, r5, r6, pc}
end fwprof_port_hash_block

/* r0: the scan; r1: the words; r2: their number. It goes from the last, and the carry keeps one. */
function fwprof_port_pick_words
    push {r4, r5, r6, r7, lr}
    .cfi_def_cfa_offset 20
    .cfi_offset lr, -4
    adds r0, #SCAN_LOW
    ldm r0!, {r4, r5, r6}           @ low, high, floor
    subs r5, r4
    ldr r7, =SYSTEM_BYTES
    adds r4, r7
    adds r6, r7
    lsls r2, #2
    movs r0, #0
    subs r2, #4
1:  ldr r3, [r1, r2]
    adds r3, r7
    cmp r3, r6
    bcc 2f
    subs r3, r4
    cmp r5, r3
    bcs 2f
    lsrs r3, #1                     @ `low` is even.
2:  adcs r0, r0
    subs r2, #4
    bpl 1b
    pop {r4, r5, r6, r7, pc}
end fwprof_port_pick_words

#endif
#endif
