/*
 * The timer's interrupt handlers. Each is the fast path of fwprof_sample in core/sampler.c, and
 * leaves all else to the C. lr holds EXC_RETURN: bit 2 is set for the process stack, and bit 3 for
 * thread mode.
 */
#include "layout.h"

#define WIDE (__ARM_ARCH_ISA_THUMB >= 2)
/* The handlers keep their pointer to the state before or past the four words of the dither. */
#define FROM_HEAD(offset) (offset - SAMPLER_HEAD)
#define FROM_SEED(offset) (offset - SAMPLER_SEED)
/* In EXC_RETURN ^ EXC_RETURN >> 6: the states differ (ES and S), or DCRS is clear. */
#define UNUSUAL_FRAME 0x21

    .syntax unified
    .thumb
    .cfi_sections .debug_frame

.macro function name, aligned=1
    .if \aligned
    .balign 4
    .endif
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

.macro save_registers
    push {r4, r5, r6, lr}
    .cfi_def_cfa_offset 16
    .cfi_offset r4, -16
    .cfi_offset r5, -12
    .cfi_offset r6, -8
    .cfi_offset lr, -4
.endm

.macro all_restored
    .cfi_def_cfa_offset 0
    .cfi_restore r4
    .cfi_restore r5
    .cfi_restore r6
    .cfi_restore lr
.endm

/*
 * Leaves for `target` if the interrupted code is of the other security state, or has more than the
 * usual frame. Uses `scratch`.
 */
.macro check_security scratch, target
#if __ARM_ARCH >= 8 && WIDE
    eor \scratch, lr, lr, lsr #6
    tst \scratch, #UNUSUAL_FRAME
    bne \target
#endif
.endm

/*
 * Saves frame.c's struct saved_registers, lets the C take the sample, and returns. r1: the
 * `elapsed` of fwprof_sample_slowly. sp, lr and r4 to r11 are as on entry.
 */
.macro call_c
#if WIDE
    push {r4-r12, lr}
    .cfi_def_cfa_offset 40
    .cfi_offset lr, -4
    mov r0, sp
    bl fwprof_port_sample
    pop {r4-r12, pc}
#else
    push {r0, lr}
    .cfi_def_cfa_offset 8
    .cfi_offset lr, -4
    mov r2, r10
    mov r3, r11
    push {r2, r3}
    .cfi_def_cfa_offset 16
    mov r2, r8
    mov r3, r9
    push {r2, r3}
    .cfi_def_cfa_offset 24
    push {r4-r7}
    .cfi_def_cfa_offset 40
    mov r0, sp
    bl fwprof_port_sample
    add sp, #36
    .cfi_def_cfa_offset 4
    pop {pc}
#endif
.endm

#if defined(FWPROF_PORTABLE)

/* For tests and benchmarks: the C does everything. */
    .section .text.fwprof_timer_handler, "ax", %progbits
    .irp kind, systick, compare, capture, overflow
    .global fwprof_\kind\()_handler
    .thumb_set fwprof_\kind\()_handler, fwprof_timer_handler
    .endr
function fwprof_timer_handler
    call_c
end fwprof_timer_handler

#elif WIDE

/*
 * r0: the address of `head`; r1: its value. The flags compare that with `limit`. What is stored
 * at the head stays unseen until the head itself is stored.
 */
.macro record_and_return
    bhs 7f
    check_security r2, 8f
    lsls r2, lr, #29
    bmi 5f
    bcc 8f
    ldr r3, [sp, #FRAME_PC]
    stm r1!, {r3}
    str r1, [r0]
    bx lr
5:  mrs r3, psp
    ldr r3, [r3, #FRAME_PC]
    stm r1!, {r3}
    str r1, [r0]
    bx lr
7:  ldrd r2, r3, [r0, #FROM_HEAD(SAMPLER_TASK_LIMIT)]   @ r3: sample_task
    cmp r1, r2
    bhs 8f
    check_security r2, 8f
    lsls r2, lr, #29
    bpl 6f
    mrs r0, psp
    ldr r0, [r0, #FRAME_PC]
    movs r1, #0
    bx r3
6:  ldrd r0, r1, [sp, #FRAME_PC]
    ubfx r1, r1, #0, #STATUS_EXCEPTION_BITS
    bx r3
8:  mov r1, #-1                     @ FWPROF_REARMED
9:  call_c
    .cfi_def_cfa_offset 0
    .cfi_restore lr
.endm

    .section .text.fwprof_systick_handler, "ax", %progbits
function fwprof_systick_handler
    ldr r0, =fwprof_sampler + SAMPLER_SEED
    ldm r0!, {r1, r2, r3, r12}      @ seed, multiplier, span, base
    muls r1, r2, r1
    str r1, [r0, #FROM_HEAD(SAMPLER_SEED)]
    umlal r1, r12, r1, r3           @ r12: the next period
    mov r3, #SYSTEM_CONTROL_SPACE
    ldr r2, [r0, #FROM_HEAD(SAMPLER_ON_TIME)]
    ldr r1, [r3, #SYSTICK_VALUE]    @ 2^24 less the ticks since the expiry
    cmn r2, r1, lsl #8
    bcc 4f
    add r1, r12                     @ What is left of the period; the register ignores bit 24.
    strd r1, r2, [r3, #SYSTICK_RELOAD]  @ Any store to the value restarts the counter.
1:  ldm r0, {r1, r2, r12}           @ head, limit, the greatest reload value
    cmp r1, r2
    ldr r2, [r3, #SYSTICK_VALUE]
    cbz r2, 3f
    str r12, [r3, #SYSTICK_RELOAD]
    record_and_return

3:  ldr r2, [r3, #SYSTICK_CONTROL]  @ Not reloaded yet: an emulator, or a SysTick just stopped.
    lsls r2, #31
    bne 1b
    bx lr

4:  ldr r2, [r0, #FROM_HEAD(SAMPLER_SEED)]  @ The C draws that period again.
    ldr r3, =DITHER_INVERSE
    muls r2, r3, r2
    str r2, [r0, #FROM_HEAD(SAMPLER_SEED)]
    negs r1, r1
    bic r1, #0xff000000
    b 9b
    .ltorg
end fwprof_systick_handler

/*
 * r1: the ticks since the expiry; r3: the timer's struct fwprof_timer_registers; r12: the register
 * to which the `operation` applies a period.
 */
.macro rearm_described operation
    ldr r0, =fwprof_sampler + SAMPLER_HEAD
    ldr r2, [r0, #FROM_HEAD(SAMPLER_ON_TIME)]
    cmp r1, r2, lsr #ON_TIME_SHIFT
    bhs 4f
    ldrd r1, r2, [r0, #FROM_HEAD(SAMPLER_SEED)]
    muls r1, r2, r1
    str r1, [r0, #FROM_HEAD(SAMPLER_SEED)]
    ldrd r2, r3, [r0, #FROM_HEAD(SAMPLER_SPAN)]
    umlal r1, r3, r1, r2            @ r3: the next period
    ldr r2, [r12]
    \operation r2, r3
    str r2, [r12]
    ldrd r1, r2, [r0]
    cmp r1, r2
    record_and_return

4:  ldr r2, [r3, #REGISTERS_ABSENT_BITS]
    bics r1, r2
    usat r1, #31, r1                @ A negative lateness is none.
    b 9b
    .ltorg
.endm

/* r3: the timer's struct fwprof_timer_registers. */
    .section .text.fwprof_compare_handler, "ax", %progbits
function fwprof_capture_handler
    ldr r0, [r3, #REGISTERS_CAPTURE]
    movs r1, #1
    str r1, [r0]
end fwprof_capture_handler
function fwprof_compare_handler, aligned=0
    ldm r3, {r0, r1, r2, r12}       @ clear, clear_value, count, compare
    ldr r2, [r2]
    str r1, [r0]
    ldr r1, [r12]
    subs r1, r2, r1
    rearm_described adds
end fwprof_compare_handler

    .section .text.fwprof_overflow_handler, "ax", %progbits
function fwprof_overflow_handler
    ldm r3, {r0, r1, r12}           @ clear, clear_value, count
    str r1, [r0]
    ldr r1, [r12]
    rearm_described subs
end fwprof_overflow_handler

    .section .text.fwprof_timer_handler, "ax", %progbits
function fwprof_timer_handler
    ldr r0, =fwprof_sampler + SAMPLER_SEED
    ldr r1, [r0, #FROM_SEED(SAMPLER_TIMER)]
    cbnz r1, 1f
    bx lr
1:  save_registers
    mov r4, r0
    ldrd r0, r5, [r1, #TIMER_ACKNOWLEDGE]   @ r5: set_period
    blx r0
    ldr r1, [r4, #FROM_SEED(SAMPLER_ON_TIME)]
    cmp r0, r1, lsr #ON_TIME_SHIFT
    bhs 4f
    ldm r4!, {r1, r2, r3, r6}       @ seed, multiplier, span, base
    muls r1, r2, r1
    str r1, [r4, #FROM_HEAD(SAMPLER_SEED)]
    umlal r1, r6, r1, r3
    mov r0, r6
    blx r5
    mov r0, r4
    pop {r4, r5, r6, lr}
    .cfi_remember_state
    all_restored
    ldrd r1, r2, [r0]
    cmp r1, r2
    record_and_return
    .cfi_restore_state
4:  usat r1, #31, r0                @ A negative lateness is none.
    pop {r4, r5, r6, lr}
    all_restored
    b 9b
    .ltorg
end fwprof_timer_handler

/* r0: the PC; r1: the interrupted interrupt; r2: the task's identity. */
    .section .text.fwprof_kernel_sample, "ax", %progbits
function fwprof_kernel_sample
    ldr r3, =fwprof_encode
    eors r3, r0
    orrs r3, r1, r3, lsr #PACKED_PC_BITS
    bne 1f
    ldr r12, =fwprof_named_tasks
    and r3, r2, #FWPROF_RTOS_TASKS - 1
    add r3, r12, r3, lsl #3
    ldrd r3, r12, [r3]              @ identity, tag
    cmp r3, r2
    bne 1f
    add r0, r12, r0, lsl #32 - PACKED_PC_BITS
    ldr r3, =fwprof_sampler
    ldr r1, [r3, #SAMPLER_HEAD]
    stm r1!, {r0}
    str r1, [r3, #SAMPLER_HEAD]
    bx lr
1:  cmp r1, #SAMPLE_DRY_RUN
    it eq
    bxeq lr
    b.w fwprof_kernel_sample_any
    .ltorg
end fwprof_kernel_sample

#else

/* r6: the address of `seed`. Gives the next period in r0, and the address of `head` in r4. */
.macro draw_period
    movs r4, r6
    ldm r4!, {r0, r1, r2, r3}       @ seed, multiplier, span, base
    muls r0, r1, r0
    str r0, [r6]
    lsrs r0, #16
    uxth r1, r2
    lsrs r2, #16
    muls r1, r0, r1
    muls r0, r2, r0
    lsrs r1, #16
    adds r0, r1
    adds r0, r3
.endm

/* r6: the address of `seed`. Leaves for `target` if the `ticks` since the expiry are too many. */
.macro check_lateness ticks, scratch, target
    ldr \scratch, [r6, #FROM_SEED(SAMPLER_ON_TIME)]
    lsrs \scratch, #ON_TIME_SHIFT
    cmp \ticks, \scratch
    bhs \target
.endm

/*
 * After save_registers and draw_period. From 3, it passes a sample on with the ticks since the
 * expiry in r0.
 */
.macro record_and_return
    ldr r0, [sp, #12]               @ EXC_RETURN
#if __ARM_ARCH >= 8
    lsrs r1, r0, #6
    eors r1, r0
    movs r2, #UNUSUAL_FRAME
    tst r1, r2
    bne 8f
#endif
    ldm r4!, {r1, r2}               @ head, limit
    cmp r1, r2
    bhs 7f
    lsls r0, #29
    bmi 5f
    bcc 8f
    ldr r3, [sp, #16 + FRAME_PC]
    stm r1!, {r3}
    str r1, [r6, #FROM_SEED(SAMPLER_HEAD)]
    pop {r4, r5, r6, pc}

5:  mrs r3, psp
    ldr r3, [r3, #FRAME_PC]
    stm r1!, {r3}
    str r1, [r6, #FROM_SEED(SAMPLER_HEAD)]
    pop {r4, r5, r6, pc}

7:  ldr r2, [r6, #FROM_SEED(SAMPLER_TASK_LIMIT)]
    cmp r1, r2
    bhs 8f
    mrs r3, psp
    lsls r0, #29
    bmi 6f
    add r3, sp, #16
6:  ldr r0, [r3, #FRAME_PC]
    ldr r1, [r3, #FRAME_STATUS]
    lsls r1, #32 - STATUS_EXCEPTION_BITS
    lsrs r1, #32 - STATUS_EXCEPTION_BITS
    ldr r2, [r6, #FROM_SEED(SAMPLER_SAMPLE_TASK)]
    blx r2
2:  pop {r4, r5, r6, pc}

8:  movs r1, #0
    mvns r1, r1                     @ FWPROF_REARMED
    b 4f

3:  asrs r2, r0, #31                @ A negative lateness is none.
    bics r0, r2
    movs r1, r0
4:  ldr r0, [sp, #12]
    mov lr, r0
    .cfi_remember_state
    pop {r4, r5, r6}
    add sp, #4
    all_restored
    call_c
    .cfi_restore_state
.endm

    .section .text.fwprof_systick_handler, "ax", %progbits
function fwprof_systick_handler
    save_registers
    ldr r6, =fwprof_sampler + SAMPLER_SEED
    ldr r5, =SYSTEM_CONTROL_SPACE
    ldr r3, [r5, #SYSTICK_VALUE]    @ 2^24 less the ticks since the expiry
    ldr r2, [r6, #FROM_SEED(SAMPLER_ON_TIME)]
    lsls r3, #ON_TIME_SHIFT
    cmn r2, r3
    bcc 9f
    draw_period
    ldr r1, [r5, #SYSTICK_VALUE]
    adds r1, r0                     @ What is left of the period; the register ignores bit 24.
    str r1, [r5, #SYSTICK_RELOAD]
    str r1, [r5, #SYSTICK_VALUE]    @ Any store to the value restarts the counter.
    ldr r0, [r6, #FROM_SEED(SAMPLER_PORT_WORD)] @ the greatest reload value
1:  ldr r1, [r5, #SYSTICK_VALUE]
    cmp r1, #0
    beq 0f
    str r0, [r5, #SYSTICK_RELOAD]
    record_and_return

0:  ldr r1, [r5, #SYSTICK_CONTROL]  @ Not reloaded yet: an emulator, or a SysTick just stopped.
    lsls r1, #31
    bne 1b
    b 2b

9:  negs r0, r3
    lsrs r0, #ON_TIME_SHIFT
    b 3b
    .ltorg
end fwprof_systick_handler

/*
 * r0: the ticks since the expiry; r3: the address of the timer's `absent_bits`; r5: the register to
 * which the `operation` applies a period.
 */
.macro rearm_described operation
    ldr r6, =fwprof_sampler + SAMPLER_SEED
    check_lateness r0, r1, 9f
    draw_period
    ldr r1, [r5]
    \operation r1, r0
    str r1, [r5]
    record_and_return

9:  ldr r1, [r3]
    bics r0, r1
    b 3b
    .ltorg
.endm

/* r3: the timer's struct fwprof_timer_registers. */
    .section .text.fwprof_compare_handler, "ax", %progbits
function fwprof_capture_handler
    ldr r0, [r3, #REGISTERS_CAPTURE]
    movs r1, #1
    str r1, [r0]
end fwprof_capture_handler
function fwprof_compare_handler, aligned=0
    save_registers
    ldm r3!, {r0, r1, r2, r5}       @ clear, clear_value, count, compare
    ldr r2, [r2]
    str r1, [r0]
    ldr r1, [r5]
    subs r0, r2, r1
    rearm_described adds
end fwprof_compare_handler

    .section .text.fwprof_overflow_handler, "ax", %progbits
function fwprof_overflow_handler
    save_registers
    ldm r3!, {r0, r1, r5}           @ clear, clear_value, count
    str r1, [r0]
    ldr r0, [r5]
    adds r3, #4
    rearm_described subs
end fwprof_overflow_handler

    .section .text.fwprof_timer_handler, "ax", %progbits
function fwprof_timer_handler
    save_registers
    ldr r6, =fwprof_sampler + SAMPLER_SEED
    ldr r5, [r6, #FROM_SEED(SAMPLER_TIMER)]
    cmp r5, #0
    beq 2f
    ldr r0, [r5, #TIMER_ACKNOWLEDGE]
    blx r0
    check_lateness r0, r1, 3f
    draw_period
    ldr r1, [r5, #TIMER_SET_PERIOD]
    blx r1
    record_and_return
    .ltorg
end fwprof_timer_handler

#endif
