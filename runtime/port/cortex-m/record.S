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

.macro function name, global=1
    .if \global
    .global \name
    .endif
    .type \name, %function
    .thumb_func
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

/* For unwinders: those registers are on the stack. */
.macro have_pushed registers:vararg
    .set place, 0
    .irp register, \registers
    .set place, place - 4
    .endr
    .cfi_def_cfa_offset -place
    .irp register, \registers
    .cfi_offset \register, place
    .set place, place + 4
    .endr
.endm

/*
 * An event is `lock`, then `look_up` if it has a slot, and `write`. r0: the key; r1: the operand or
 * the describer; r2: the code, which becomes the tag.
 */
#if defined(__ARM_FEATURE_UNALIGNED) && !defined(__ARM_BIG_ENDIAN)

#define FROM_KEYS(offset) (offset - RECORDER_KEYS)
#define SAVED r2, r4, r5, r6, r7, r8, r9, r10, r11, lr

/* r3: the address of `keys`; r4: the caller's PRIMASK; r12: 1. */
.macro lock
    push {SAVED}
    have_pushed SAVED
    ldr r3, =fwprof_recorder + RECORDER_KEYS
    mrs r4, primask
    cpsid i
    mrs r12, primask
    ldr r5, [r3, #FROM_KEYS(RECORDER_GATE)]
    tst r12, r5
    beq .Lturned_away
    str r3, [r3, #FROM_KEYS(RECORDER_GATE)]
    ldmdb r3, {r5-r11, lr}          @ multiplier, capture, counter, limit, step, last, at, gate
.endm

/* Leaves for `found` if the key is in its home slot or one of the next. */
.macro look_up found
    muls r5, r0, r5
    eor r2, r2, r5, lsr #32 - FWPROF_SLOT_BITS
    and r5, r2, #FWPROF_SLOTS - 1   @ r5: the slot
    ldr r6, [r3, r5, lsl #2]
    cmp r6, r0
    beq \found
    add lr, r5, #RECORDER_PROBES - 1
1:  adds r5, #1
    bfi r2, r5, #0, #FWPROF_SLOT_BITS
    and r6, r5, #FWPROF_SLOTS - 1
    ldr r6, [r3, r6, lsl #2]
    cmp r6, r0
    beq \found
    cmp r5, lr
    bne 1b
.endm

.macro check_operand
    lsrs r3, r1, #16
    bne .Lslowly
.endm

.macro write has_operand
    cmp r11, r8
    bhs 2f
1:  ldr r6, [r7]                    @ r6: the clock
    sub r5, r6, r10
    smull r5, r7, r5, r9            @ r5: the ticks, in its upper half; r7: what exceeds that
    cbnz r7, 3f
    orr r2, r2, r5, lsr #8
    .if \has_operand
    orr r2, r2, r1, lsl #24
    lsrs r1, #8
    strh r1, [r11, #4]
    .endif
    str r2, [r11], #3 + 2 * \has_operand
    stmdb r3, {r6, r11, r12}        @ last, at, gate
    msr primask, r4
    pop {r2, r4-r11, pc}

2:  ldr r5, [r3, #FROM_KEYS(RECORDER_END)]  @ A clock that must be captured has no `limit`.
    ldr r6, [r3, #FROM_KEYS(RECORDER_CAPTURE)]
    str r12, [r6]
    cmp r6, r7                      @ One with no register has a spare word for both.
    it ne
    cmpne r11, r5
    blo 1b
3:  b .Lrefused
.endm

.macro give_up
    str r12, [r3, #FROM_KEYS(RECORDER_GATE)]
.Lturned_away:
    msr primask, r4
    pop {SAVED}
    .cfi_def_cfa_offset 0
    .irp register, SAVED
    .cfi_restore \register
    .endr
.Lslowly:
    mov r3, r1
    b.w fwprof_record_slowly
.endm

#else

#define FROM_CAPTURE(offset) (offset - RECORDER_CAPTURE)
#define SAVED r0, r1, r2, r4, r5, r6, r7, lr

/* r3: the address of `capture`; r7: 1; r12: the caller's PRIMASK. */
.macro lock
    push {SAVED}
    have_pushed SAVED
    ldr r3, =fwprof_recorder + RECORDER_CAPTURE
    mrs r12, primask
    cpsid i
    mrs r7, primask
    ldr r4, [r3, #FROM_CAPTURE(RECORDER_GATE)]
    tst r7, r4
    beq .Lturned_away
    str r3, [r3, #FROM_CAPTURE(RECORDER_GATE)]
.endm

/* Leaves for `found` if the slot whose offset is r4 has the key. */
.macro compare_key found
    adds r5, r3, r4
    ldr r5, [r5, #FROM_CAPTURE(RECORDER_KEYS)]
    cmp r5, r0
    beq \found
.endm

/* The same for its home slot and the next. */
.macro look_up found
    ldr r4, =RECORDER_MULTIPLIER
    muls r4, r0, r4
    lsrs r4, #32 - FWPROF_SLOT_BITS
    eors r2, r4
    lsls r4, r2, #32 - FWPROF_SLOT_BITS
    lsrs r4, #30 - FWPROF_SLOT_BITS
    compare_key \found
    movs r6, #RECORDER_PROBES - 1
    lsrs r2, #FWPROF_SLOT_BITS
    lsls r1, r2, #FWPROF_SLOT_BITS  @ r1: the tag, without a slot
1:  adds r4, #4
    uxtb r4, r4
    lsrs r2, r4, #2
    adds r2, r1
    compare_key \found
    subs r6, #1
    bne 1b
.endm

/* It is checked with the ticks. */
.macro check_operand
.endm

.macro write has_operand
    ldm r3, {r0, r1, r3-r6}         @ capture, counter, limit, step, last, at
    str r7, [r0]
    ldr r1, [r1]                    @ r1: the clock
    cmp r6, r3
    bhs .Lrefused
    subs r0, r1, r5
    muls r0, r4, r0                 @ r0: the ticks
    .if \has_operand
    ldr r4, [sp, #4]
    strb r4, [r6, #3]
    lsrs r3, r4, #8
    strb r3, [r6, #4]
    orrs r4, r0
    lsrs r4, #16
    .else
    lsrs r4, r0, #16
    .endif
    bne .Lrefused
    strb r4, [r6, #3 + 2 * \has_operand]
    strb r0, [r6, #1]
    lsrs r0, #8
    strb r0, [r6, #2]
    strb r2, [r6]
    adds r6, #3 + 2 * \has_operand
    ldr r3, =fwprof_recorder + RECORDER_LAST
    stm r3!, {r1, r6, r7}           @ last, at, gate
    msr primask, r12
    pop {r0-r2, r4-r7, pc}
.endm

.macro give_up
    ldr r3, =fwprof_recorder + RECORDER_LAST
    str r7, [r3, #RECORDER_GATE - RECORDER_LAST]
.Lturned_away:
    msr primask, r12
    mov r3, sp
    ldm r3!, {r0-r2}
    movs r3, r1
    bl fwprof_record_slowly
    pop {r0-r2, r4-r7, pc}
.endm

#endif

/* A part that several functions go on to, after `lock`. */
.macro part name
    function \name, global=0
    have_pushed SAVED
.endm

    .section .text.fwprof_record_in_slot, "ax", %progbits
function fwprof_value
    movs r2, #FWPROF_TAG_NOTE
    check_operand
    lock
    look_up fwprof_write_long_event
    b .Lrefused
end fwprof_value

function fwprof_event_interrupt_enter
    movs r2, r0
    subs r0, #FWPROF_TAG_FIRST_INTERRUPT
    cmp r0, #FWPROF_TAG_BEGIN - FWPROF_TAG_FIRST_INTERRUPT
    blo .Lwithout_slot
    movs r1, r2
    movs r2, #FWPROF_TAG_INTERRUPT
    check_operand
    lock
end fwprof_event_interrupt_enter
part fwprof_write_long_event
    write 1
end fwprof_write_long_event

part fwprof_refuse_event
.Lrefused:
    give_up
end fwprof_refuse_event

function fwprof_event_interrupt_exit
    movs r2, #FWPROF_TAG_INTERRUPT_EXIT
.Lwithout_slot:
    lock
end fwprof_event_interrupt_exit
part fwprof_write_event
    write 0
end fwprof_write_event

function fwprof_span_begin
    movs r2, #FWPROF_TAG_BEGIN
    b .Lin_slot
end fwprof_span_begin
function fwprof_span_end
    movs r2, #FWPROF_TAG_FINISH
    b .Lin_slot
end fwprof_span_end
function fwprof_record_switch
    movs r2, #FWPROF_TAG_BEGIN | CODE_OWN_TASK
end fwprof_record_switch
function fwprof_record_in_slot
.Lin_slot:
    lock
    look_up fwprof_write_event
    b .Lrefused
    .ltorg
end fwprof_record_in_slot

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

#if WIDE
#define BATCH 6
#define FIRST_WORDS r5, r6, r7, r8
#define LAST_WORDS r12, lr
#define KEPT r4, r5, r6, r7, r8
#else
#define BATCH 3
#define FIRST_WORDS r5
#define LAST_WORDS r6, r7
#define KEPT r4, r5, r6, r7
#endif

/*
 * r0: the check; r1: the frame; r2: from where; r3: how many words. They go in batches, and then
 * the rest. The frame's head stands for the end of a batch.
 */
    .section .text.fwprof_fill_frame, "ax", %progbits
function fwprof_fill_frame
    push {KEPT, lr}
    have_pushed KEPT, lr
    ldr r4, =RECORDER_MULTIPLIER
    ldm r1!, {LAST_WORDS}
    b 2f
1:  ldm r2!, {FIRST_WORDS, LAST_WORDS}
    stm r1!, {FIRST_WORDS, LAST_WORDS}
    .irp word, FIRST_WORDS
    check \word, r4
    .endr
2:  .irp word, LAST_WORDS
    check \word, r4
    .endr
    subs r3, #BATCH
    bhs 1b
    adds r3, #BATCH
    beq 4f
3:  ldm r2!, {r5}
    stm r1!, {r5}
    check r5, r4
    subs r3, #1
    bne 3b
4:  pop {KEPT, pc}
    .ltorg
end fwprof_fill_frame

#endif
