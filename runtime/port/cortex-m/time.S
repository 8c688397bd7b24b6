/*
 * The hooks that time calls: the usual paths of fwprof_timed_enter and fwprof_timed_exit in
 * core/timing.c, which get all else. Both have the callee in r0 and the call site in r1.
 * core/timing.h has the layouts that the multiple loads and stores follow.
 */
#ifdef FWPROF_TIMED

#include "../../core/timing_offsets.h"
#include "fwprof_cpu_calls.h"
#include "hook_macros.inc"

#define EXCEPTION_NMI 2
#define EXCEPTION_HARD_FAULT 3

/*
 * Goes to `label` in an exception that masking does not keep out, if interrupts are masked: it may
 * have come inside a hook. Uses r2.
 */
.macro if_inside_hook label
    mrs r2, ipsr
    subs r2, #EXCEPTION_NMI
    cmp r2, #EXCEPTION_HARD_FAULT - EXCEPTION_NMI
    bhi .Lsafe\@
    mrs r2, primask
    cmp r2, #0
    bne \label
.Lsafe\@:
.endm

#ifdef FWPROF_PORT_FAST_TIMING

#define SAVED_LR (FWPROF_PORT_HOOK_PUSH - 4)

/*
 * Leaves the carry set, and r3: the state, from `top`; lr: the earlier mask; r2: the context;
 * r4: the counter; r5: step; r6: scale; r7: the entry's bias; r8: the exit's; r9: all ones.
 */
.macro begin shut
    ldr r2, =fwprof_root
    ldrd r2, r3, [r2]
    cmp r2, #FWPROF_GATE_TIME
    bne \shut
    push {r4-r11, lr}
    saved 9
    .irp number, 4, 5, 6, 7, 8, 9, 10, 11
    .cfi_rel_offset r\number, 4 * (\number - 4)
    .endr
    mrs lr, primask
    cpsid i
    ldm r3!, {r2, r4-r9}
.endm

.macro finish
    msr primask, lr
    pop {r4-r11, pc}
.endm

/* Calls the C with the stack pointer as the fast path sees it, and returns. */
.macro hand_over function
    mov r2, sp
    ldr r3, [sp, #SAVED_LR]
    sub sp, #4
    .cfi_adjust_cfa_offset 4
    bl \function
    add sp, #4
    .cfi_adjust_cfa_offset -4
.endm

/* For a gate that is not open; r2 holds it. */
.macro shut_or_slow slow
    .cfi_def_cfa_offset 0
    .cfi_restore lr
    cbnz r2, .Llook\@
    bx lr
.Llook\@:
    push {r4-r11, lr}
    saved 9
    b \slow
.endm

/*
 * Pushes the frame and counts the call. r2: the new frame; r4: the clock; r5: the caller; r6: sp;
 * r8: the old frame; r11, ip: now. With `level`, the two frames have one sp.
 */
.macro push_frame level
    cbz r2, 4f
    stm r2, {r0, r1, r6, r8, r11, ip}
    stm r3!, {r2, r4, r11, ip}
    /* r3: stride; r4: the hash; r6: probes; r8: pairs; r9: slots */
    ldm r3, {r3, r4, r6, r8, r9}
    add r1, r5, r0, lsl #9
    mul r4, r1, r4
1:  umull r4, r1, r4, r9
    mla r1, r1, r3, r8
    ldm r1!, {r7, r10, r11, ip} /* r7: the function; r10, r11: the key; ip: the count; r1: times */
    cmp r10, r5
    bne 2f
    count_if_callee ip, r11, r0, 2f
    ldr r4, [r7]
.if \level
    cbnz r4, 5f
.endif
6:  str ip, [r1, #-4]
    str r2, [r7]
    strd r7, r4, [r2, #FRAME_FUNCTION]
    str r1, [r2, #FRAME_TIMES]
    finish
2:  cbz r7, 3f
    subs r6, #1
    bne 1b
3:  b .Lenter_take_back
4:  b .Lenter_charged
.if \level
    /* A function that is running already, at this very sp, may have been left by longjmp. */
5:  ldr r10, [r4, #FRAME_SP]
    cmp sp, r10
    bne 6b
    b 3b
.endif
.endm

hook __cyg_profile_func_enter
    begin .Lenter_shut
    mrs ip, ipsr
    adcs ip, ip, r2 /* Zero if the context is the complement of the exception's number. */
    bne .Lenter_uncharged
    ldm r3, {r8, r10, r11, ip} /* r8: top; r10: last; r11, ip: now */
    ldr r4, [r4]
    sub r10, r4, r10
    mul r10, r5, r10
    umlal r7, r9, r10, r6 /* r7, r9: the time to charge */
    ldrd r10, r2, [r8, #FRAME_TIMES]
    ldrd r5, r6, [r10]
    adds r5, r5, r7
    adc r6, r6, r9
    strd r5, r6, [r10]
    adds r11, r11, r7
    adc ip, ip, r9
    ldr r5, [r8, #FRAME_FUNCTION]
    ldr r7, [r8, #FRAME_SP]
    mov r6, sp
    cmp r6, r7
    bhs .Lenter_not_lower
    push_frame 0
.Lenter_not_lower:
    bhi .Lenter_charged
    push_frame 1

.Lenter_charged:
    mov r2, r8
    stm r3, {r2, r4, r11, ip}
    b 1f
.Lenter_take_back:
    ldr r3, =fwprof_root
    ldr r3, [r3, #ROOT_TABLE]
    ldr r1, [r2, #FRAME_PARENT]
    str r1, [r3, #TIMING_TOP]
    ldr r1, [r2, #FRAME_SITE]
1:  mov r4, lr
    hand_over fwprof_timed_enter_charged
    mov lr, r4
    finish

.Lenter_uncharged:
    msr primask, lr
.Lenter_slow:
    if_inside_hook 2f
    hand_over fwprof_timed_enter
    pop {r4-r11, pc}
2:  hand_over fwprof_timed_count
    pop {r4-r11, pc}
.Lenter_shut:
    shut_or_slow .Lenter_slow
end __cyg_profile_func_enter

/* It need not ask which exception runs: an entry that made no frame has zeroed the context. */
hook __cyg_profile_func_exit
    begin .Lexit_shut
    cbz r2, .Lexit_uncharged
    ldm r3, {r7, r10, r11, ip} /* r7: top; r10: last; r11, ip: now */
    ldr r4, [r4]
    sub r10, r4, r10
    mul r10, r5, r10
    umlal r8, r9, r10, r6 /* r8, r9: the time to charge */
    ldm r7!, {r5, r6, r10} /* r5: the top frame's callee; r10: its sp */
    cmp sp, r10
    sbcs r5, r5, r0 /* Both are odd, so this is zero only if they are equal and sp is no lower. */
    bne .Lexit_uncharged
    adds r11, r11, r8
    adc ip, ip, r9
    /* r0: the parent; r1, r5: the start; r6: the function; r7: outer; r10: the times */
    ldm r7, {r0, r1, r5-r7, r10}
    stm r3, {r0, r4, r11, ip}
    str r7, [r6]
    subs r11, r11, r1
    sbc ip, ip, r5 /* r11, ip: the call's time */
    ldm r10, {r0, r1, r3-r6} /* r0, r1: self; r3, r4: total; r5, r6: longest */
    adds r0, r0, r8
    adc r1, r1, r9
    cbnz r7, 1f
    adds r3, r3, r11
    adc r4, r4, ip
1:  stm r10!, {r0, r1, r3, r4}
    cmp r5, r11
    sbcs r6, r6, ip
    blt 2f
    finish
2:  strd r11, ip, [r10]
    finish

.Lexit_uncharged:
    msr primask, lr
.Lexit_slow:
    if_inside_hook 3f
    hand_over fwprof_timed_exit
3:  pop {r4-r11, pc}
.Lexit_shut:
    shut_or_slow .Lexit_slow
end __cyg_profile_func_exit

#else

.macro hand_over function
    add r2, sp, #8
    mov r3, lr
    bl \function
.endm

hook __cyg_profile_func_enter
    push {r4, lr}
    saved 2
    if_inside_hook 1f
    hand_over fwprof_timed_enter
    pop {r4, pc}
1:  bl fwprof_timed_count
    pop {r4, pc}
end __cyg_profile_func_enter

hook __cyg_profile_func_exit
    push {r4, lr}
    saved 2
    if_inside_hook 1f
    hand_over fwprof_timed_exit
1:  pop {r4, pc}
end __cyg_profile_func_exit

#endif

#endif
