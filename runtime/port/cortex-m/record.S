/*
 * The fast paths of core/events.c, and the check of a frame of events. A second read of PRIMASK
 * gives 1 only where masking has worked, and so turns unprivileged code away at the gate.
 */
#include "../../core/recorder.h"

#ifndef FWPROF_PORTABLE

#define WIDE (__ARM_ARCH_ISA_THUMB >= 2)

    .syntax unified
    .thumb
    .cfi_sections .debug_frame

.macro function name
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

#if defined(__ARM_FEATURE_UNALIGNED) && !defined(__ARM_BIG_ENDIAN)

#define FROM_KEYS(offset) (offset - RECORDER_KEYS)

/*
 * r0: the key; r1: the operand or the describer; r2: the code. Those stay. r3: the address of
 * `keys`; r4: 1; r12: the caller's PRIMASK.
 */
.macro record has_slot, has_operand
    push {r4-r11, lr}
    .cfi_def_cfa_offset 36
    .set place, -36
    .irp register, r4, r5, r6, r7, r8, r9, r10, r11, lr
    .cfi_offset \register, place
    .set place, place + 4
    .endr
    ldr r3, =fwprof_recorder + RECORDER_KEYS
    mrs r12, primask
    cpsid i
    mrs r4, primask
    ldr r5, [r3, #FROM_KEYS(RECORDER_GATE)]
    tst r4, r5
    beq 8f
    str r3, [r3, #FROM_KEYS(RECORDER_GATE)]
    ldmdb r3, {r5-r11, lr}          @ multiplier, capture, counter, limit, step, gate, last, at
    cmp lr, r8
    bhs 6f
0:  ldr r8, [r7]                    @ r8: the clock
    sub r11, r8, r11
    smull r11, r6, r11, r9          @ r11: the ticks, in its upper half; r6: what exceeds that
    cbnz r6, 7f
    .if \has_slot
    muls r5, r0, r5
    eor r5, r2, r5, lsr #32 - FWPROF_SLOT_BITS  @ r5: the tag
    and r7, r5, #FWPROF_SLOTS - 1
    ldr r9, [r3, r7, lsl #2]
    cmp r9, r0
    bne 5f
1:  orr r5, r5, r11, lsr #8
    .else
    orr r5, r2, r11, lsr #8
    .endif
    .if \has_operand
    orr r5, r5, r1, lsl #24
    lsrs r6, r1, #8
    strh r6, [lr, #4]
    .endif
    str r5, [lr], #3 + 2 * \has_operand
    stmdb r3, {r4, r8, lr}          @ gate, last, at
    msr primask, r12
    pop {r4-r11, pc}

6:  ldr r8, [r3, #FROM_KEYS(RECORDER_END)]  @ A clock that must be captured has no `limit`.
    cmp lr, r8
    bhs 7f
    str r4, [r6]
    cmp r6, r7                      @ One with no register has a spare word for both.
    bne 0b

    .if \has_slot
    b 7f
5:  adds r7, #1                     @ r6: the further slots that have been tried
    bfi r5, r7, #0, #FWPROF_SLOT_BITS
    and r7, #FWPROF_SLOTS - 1
    ldr r9, [r3, r7, lsl #2]
    cmp r9, r0
    beq 1b
    adds r6, #1
    cmp r6, #RECORDER_PROBES - 1
    bne 5b
    .endif
7:  str r4, [r3, #FROM_KEYS(RECORDER_GATE)]
8:  msr primask, r12
    pop {r4-r11, lr}
    .cfi_def_cfa_offset 0
    .irp register, r4, r5, r6, r7, r8, r9, r10, r11, lr
    .cfi_restore \register
    .endr
9:  b.w fwprof_record_slowly
    .ltorg
.endm

.macro check_operand
    lsrs r3, r1, #16
    bne 9f
.endm

#else

/*
 * r0: the key; r1: the operand or the describer; r2: the code. Those are kept on the stack, and r2
 * becomes the tag. r1: 1; r3: the address of `capture`, and later of `gate`; r12: the caller's
 * PRIMASK.
 */
.macro record has_slot, has_operand
    push {r0-r2, r4-r7, lr}
    .cfi_def_cfa_offset 32
    .set place, -20
    .irp register, r4, r5, r6, r7, lr
    .cfi_offset \register, place
    .set place, place + 4
    .endr
    ldr r3, =fwprof_recorder + RECORDER_CAPTURE
    mrs r12, primask
    cpsid i
    mrs r1, primask
    ldr r4, [r3, #RECORDER_GATE - RECORDER_CAPTURE]
    tst r1, r4
    beq 8f
    str r3, [r3, #RECORDER_GATE - RECORDER_CAPTURE]
    .if \has_slot
    ldr r4, =RECORDER_MULTIPLIER
    muls r4, r0, r4
    lsrs r4, #32 - FWPROF_SLOT_BITS
    eors r2, r4
    lsls r4, r2, #32 - FWPROF_SLOT_BITS
    lsrs r4, #30 - FWPROF_SLOT_BITS @ r4: the slot's offset
    adds r5, r3, r4
    ldr r5, [r5, #RECORDER_KEYS - RECORDER_CAPTURE]
    cmp r5, r0
    bne 5f
    .endif
1:  ldm r3!, {r4-r7}                @ capture, counter, limit, step
    str r1, [r4]
    ldr r5, [r5]                    @ r5: the clock
    ldr r0, [r3, #RECORDER_LAST - RECORDER_GATE]
    subs r0, r5, r0
    muls r0, r7, r0                 @ r0: the ticks
    ldr r7, [r3, #RECORDER_AT - RECORDER_GATE]
    cmp r7, r6
    bhs 7f
    .if \has_operand
    ldr r6, [sp, #4]
    strb r6, [r7, #3]
    movs r4, r0
    orrs r4, r6
    lsrs r6, #8
    strb r6, [r7, #4]
    lsrs r4, #16
    .else
    lsrs r4, r0, #16
    .endif
    bne 7f
    strb r4, [r7, #3 + 2 * \has_operand]
    strb r0, [r7, #1]
    lsrs r0, #8
    strb r0, [r7, #2]
    strb r2, [r7]
    adds r7, #3 + 2 * \has_operand
    stm r3!, {r1, r5, r7}           @ gate, last, at
    msr primask, r12
    pop {r0-r2, r4-r7, pc}

    .if \has_slot
5:  movs r6, #RECORDER_PROBES - 1
    lsrs r2, #FWPROF_SLOT_BITS
    lsls r7, r2, #FWPROF_SLOT_BITS  @ r7: the tag, without a slot
6:  adds r4, #4
    uxtb r4, r4
    lsrs r2, r4, #2
    adds r2, r7
    adds r5, r3, r4
    ldr r5, [r5, #RECORDER_KEYS - RECORDER_CAPTURE]
    cmp r5, r0
    beq 1b
    subs r6, #1
    bne 6b
    adds r3, #RECORDER_GATE - RECORDER_CAPTURE
    .endif
7:  str r1, [r3]
8:  msr primask, r12
    ldr r0, [sp]
    ldr r1, [sp, #4]
    ldr r2, [sp, #8]
    bl fwprof_record_slowly
    pop {r0-r2, r4-r7, pc}
    .ltorg
.endm

/* It is checked with the ticks. */
.macro check_operand
.endm

#endif

    .section .text.fwprof_record_in_slot, "ax", %progbits
function fwprof_span_begin
    movs r2, #FWPROF_TAG_BEGIN
    b 2f
end fwprof_span_begin
function fwprof_span_end
    movs r2, #FWPROF_TAG_FINISH
    b 2f
end fwprof_span_end
function fwprof_record_switch
    movs r2, #FWPROF_TAG_BEGIN | CODE_OWN_TASK
end fwprof_record_switch
function fwprof_record_in_slot
2:  record 1, 0
end fwprof_record_in_slot

    .section .text.fwprof_value, "ax", %progbits
function fwprof_value
    movs r2, #FWPROF_TAG_NOTE
    check_operand
    record 1, 1
end fwprof_value

    .section .text.fwprof_event_interrupt, "ax", %progbits
function fwprof_event_interrupt_exit
    movs r2, #FWPROF_TAG_INTERRUPT_EXIT
2:  record 0, 0
end fwprof_event_interrupt_exit
function fwprof_event_interrupt_enter
    movs r2, r0
    subs r0, #FWPROF_TAG_FIRST_INTERRUPT
    cmp r0, #FWPROF_TAG_BEGIN - FWPROF_TAG_FIRST_INTERRUPT
    blo 2b
    movs r1, r2
    movs r2, #FWPROF_TAG_INTERRUPT
    check_operand
    record 0, 1
end fwprof_event_interrupt_enter

/* fwprof_wire_check. r0: the check so far; `multiplier`: that; uses the word's register. */
.macro check word, multiplier
    eors r0, \word
    muls r0, \multiplier, r0
#if WIDE
    eor r0, r0, r0, lsr #15
    muls r0, \multiplier, r0
    eor r0, r0, r0, lsr #13
#else
    lsrs \word, r0, #15
    eors r0, \word
    muls r0, \multiplier, r0
    lsrs \word, r0, #13
    eors r0, \word
#endif
.endm

/* r0: the check; r1: where to; r2: from where; r3: how many words. In batches, then the rest. */
    .section .text.fwprof_copy_checked, "ax", %progbits
function fwprof_copy_checked
    push {r4-r7, lr}
    .cfi_def_cfa_offset 20
    .set place, -20
    .irp register, r4, r5, r6, r7, lr
    .cfi_offset \register, place
    .set place, place + 4
    .endr
    ldr r4, =RECORDER_MULTIPLIER
    b 2f
#if WIDE
#define BATCH 5
#define BATCH_WORDS r5, r6, r7, r12, lr
#else
#define BATCH 3
#define BATCH_WORDS r5, r6, r7
#endif
1:  ldm r2!, {BATCH_WORDS}
    stm r1!, {BATCH_WORDS}
    .irp word, BATCH_WORDS
    check \word, r4
    .endr
2:  subs r3, #BATCH
    bhs 1b
    adds r3, #BATCH
    beq 4f
3:  ldm r2!, {r5}
    stm r1!, {r5}
    check r5, r4
    subs r3, #1
    bne 3b
4:  pop {r4-r7, pc}
    .ltorg
end fwprof_copy_checked

#endif
