/*
 * The timer's interrupt handlers. Each is the fast path of fwprof_sample in core/sampler.c, and
 * leaves all else to the C. lr holds EXC_RETURN: bit 2 is set for the process stack, and bit 3 for
 * thread mode.
 */
#include "layout.h"

#define WIDE (__ARM_ARCH_ISA_THUMB >= 2)
/* Past the four words of the dither, where the handlers keep their pointer to the state. */
#define FROM_HEAD(offset) (offset - SAMPLER_HEAD)

    .syntax unified
    .thumb
    .cfi_sections .debug_frame

.macro function name
    .balign 4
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

/* Leaves for `target` if the interrupted code is of the other security state. Uses `scratch`. */
.macro check_security scratch, target
#if __ARM_ARCH >= 8 && WIDE
    eor \scratch, lr, lr, lsr #6
    lsls \scratch, #31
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
    .global fwprof_systick_handler
    .thumb_set fwprof_systick_handler, fwprof_timer_handler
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
5:  check_security r2, 8f
    lsls r2, lr, #29
    bmi 6f
    bcc 8f
    ldr r3, [sp, #FRAME_PC]
    stm r1!, {r3}
    str r1, [r0]
    bx lr
6:  mrs r3, psp
    ldr r3, [r3, #FRAME_PC]
    stm r1!, {r3}
    str r1, [r0]
    bx lr
7:  ldrd r2, r3, [r0, #FROM_HEAD(SAMPLER_TASK_LIMIT)]   @ r3: task_tag
    cmp r1, r2
    bhs 8f
    cbz r3, 8f
    stm r1!, {r3}
    b 5b
8:  mov r1, #-1                     @ FWPROF_REARMED
    b.w fwprof_slow_handler
.endm

    .section .text.fwprof_systick_handler, "ax", %progbits
function fwprof_systick_handler
    ldr r0, =fwprof_sampler
    ldm r0!, {r1, r2, r3, r12}      @ seed, multiplier, span, base
    muls r1, r2, r1
    str r1, [r0, #FROM_HEAD(SAMPLER_SEED)]
    umlal r2, r12, r1, r3           @ r12: the next period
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

4:  negs r1, r1
    bic r1, #0xff000000
    b.w fwprof_slow_handler
    .ltorg
end fwprof_systick_handler

    .section .text.fwprof_timer_handler, "ax", %progbits
function fwprof_timer_handler
    ldr r0, =fwprof_sampler
    ldr r1, [r0, #SAMPLER_TIMER]
    cbz r1, 3f
    save_registers
    mov r4, r0
    ldrd r0, r5, [r1, #TIMER_ACKNOWLEDGE]   @ r5: set_period
    blx r0
    ldr r1, [r4, #SAMPLER_ON_TIME]
    cmp r0, r1, lsr #8
    bhs 4f
    ldm r4!, {r0, r1, r2, r3}       @ seed, multiplier, span, base
    muls r0, r1, r0
    str r0, [r4, #FROM_HEAD(SAMPLER_SEED)]
    umlal r1, r3, r0, r2
    mov r0, r3
    blx r5
    mov r0, r4
    pop {r4, r5, r6, lr}
    .cfi_remember_state
    all_restored
    ldrd r1, r2, [r0]
    cmp r1, r2
    record_and_return
3:  bx lr
    .cfi_restore_state
4:  usat r1, #31, r0                @ A negative lateness is none.
    pop {r4, r5, r6, lr}
    all_restored
    b.w fwprof_slow_handler
    .ltorg
end fwprof_timer_handler

    .section .text.fwprof_slow_handler, "ax", %progbits
function fwprof_slow_handler
    call_c
end fwprof_slow_handler

#else

    .section .text.fwprof_timer_handler, "ax", %progbits
    .global fwprof_systick_handler
    .thumb_set fwprof_systick_handler, fwprof_timer_handler
function fwprof_timer_handler
    save_registers
    ldr r4, =fwprof_sampler
    ldr r5, [r4, #SAMPLER_TIMER]
    cmp r5, #0
    beq 5f
    ldr r0, [r5, #TIMER_ACKNOWLEDGE]
    blx r0
    ldr r1, [r4, #SAMPLER_ON_TIME]
    lsrs r1, #8
    cmp r0, r1
    bhs 3f
    movs r6, r4
    ldm r4!, {r0, r1, r2, r3}       @ seed, multiplier, span, base
    muls r0, r1, r0
    str r0, [r6, #SAMPLER_SEED]
    lsrs r0, #16
    uxth r1, r2
    lsrs r2, #16
    muls r1, r0, r1
    muls r0, r2, r0
    lsrs r1, #16
    adds r0, r1
    adds r0, r3
    ldr r1, [r5, #TIMER_SET_PERIOD]
    blx r1
    ldr r0, [sp, #12]               @ EXC_RETURN
#if __ARM_ARCH >= 8
    lsrs r1, r0, #6
    eors r1, r0
    lsls r1, #31
    bne 8f
#endif
    lsls r0, #29
    bmi 6f
    bcc 8f
    ldr r3, [sp, #16 + FRAME_PC]
1:  ldm r4!, {r1, r2}               @ head, limit
    cmp r1, r2
    bhs 7f
    stm r1!, {r3}
2:  str r1, [r6, #SAMPLER_HEAD]
5:  pop {r4, r5, r6, pc}

6:  mrs r3, psp
    ldr r3, [r3, #FRAME_PC]
    b 1b

7:  ldr r2, [r6, #SAMPLER_TASK_LIMIT]
    cmp r1, r2
    bhs 8f
    ldr r2, [r6, #SAMPLER_TASK_TAG]
    stm r1!, {r2, r3}               @ Unseen until the head is stored.
    cmp r2, #0
    bne 2b
8:  movs r1, #0
    mvns r1, r1                     @ FWPROF_REARMED
    b 4f

3:  asrs r2, r0, #31                @ A negative lateness is none.
    bics r0, r2
    movs r1, r0
4:  ldr r0, [sp, #12]
    mov lr, r0
    pop {r4, r5, r6}
    add sp, #4
    all_restored
    call_c
    .ltorg
end fwprof_timer_handler

#endif
