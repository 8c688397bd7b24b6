/*
 * The hooks that count calls: the fast path of fwprof_count_call in core/calls.c, which gets all
 * else. The fields of fwprof_root are gate, table, slots, multiplier, probes and stride.
 */
#include "../../include/fwprof_tables_format.h"
#include "fwprof_cpu_calls.h"
#include "hook_macros.inc"

#define CONTROL_FLOATING_POINT_IN_USE 4

/*
 * Counts the pair; count_otherwise must follow. The exclusive load comes before the key is compared, so that
 * an interrupt which clears the table makes the store fail. `hash` starts as the multiplier.
 */
.macro count site, callee, table, slots, hash, probes, stride, slot, value, key, other_key
    add \slot, \site, \callee, lsl #9
    mul \hash, \slot, \hash
1:  umull \hash, \slot, \hash, \slots
    mla \slot, \slot, \stride, \table
2:  ldrex \value, [\slot, #8]
    ldrd \key, \other_key, [\slot]
    cmp \key, \site
    bne 3f
    count_if_callee \value, \other_key, \callee, 3f
    strex \key, \value, [\slot, #8]
    cbnz \key, 4f
.endm

.macro count_otherwise probes, key, slow
3:  cbz \key, \slow
    subs \probes, #1
    bne 1b
    b \slow
4:  b 2b
.endm

/*
 * -pg emits "push {lr}; bl __gnu_mcount_nc". The pushed word is the call site, and goes back into
 * lr. Every register but ip and the flags is kept.
 */
hook __gnu_mcount_nc
    .cfi_def_cfa_offset 4
#ifdef FWPROF_PORT_FAST_COUNTING
    push {r0-r8, lr}
    saved 10, 4
    ldr r0, =fwprof_root
    ldm r0, {r0-r5}
    cmp r0, #FWPROF_GATE_COUNT
    bne 5f
    ldr r0, [sp, #40]
    count r0, lr, r1, r2, r3, r4, r5, r6, r8, r7, ip
6:  pop {r0-r8, ip, lr}
    .cfi_remember_state
    .cfi_def_cfa_offset 0
    .cfi_register lr, ip
    bx ip
    .cfi_restore_state
    count_otherwise r4, r7, 7f

5:  cmp r0, #FWPROF_GATE_SHUT
    beq 6b
    ldr r0, [sp, #40]
7:  mov r1, lr
    mov r7, sp
    .cfi_def_cfa_register r7
    sub sp, #4
#else
    push {r0-r3, r7, lr}
    saved 6, 4
    mov r7, sp
    .cfi_def_cfa_register r7
    ldr r0, [sp, #24]
    mov r1, lr
    sub sp, #4
#endif

    /* Only code that has used the FPU can have arguments in it, and before that it may be off. */
#ifdef __ARM_FP
    mrs r2, control
    tst r2, #CONTROL_FLOATING_POINT_IN_USE
    beq 8f
    vpush {s0-s15}
    bl fwprof_count_call
    vpop {s0-s15}
    b 9f
#endif
8:  bl fwprof_count_call
9:  mov sp, r7
    .cfi_def_cfa_register sp
#ifdef FWPROF_PORT_FAST_COUNTING
    b 6b
#else
    ldr r0, [sp, #20]
    mov ip, r0
    ldr r0, [sp, #24]
    mov lr, r0
    pop {r0-r3, r7}
    .cfi_def_cfa_offset 8
    .cfi_register lr, ip
    add sp, #8
    .cfi_def_cfa_offset 0
    bx ip
#endif
end __gnu_mcount_nc

#ifndef FWPROF_TIMED

/* r0: the callee; r1: the call site. */
hook __cyg_profile_func_enter
#ifdef FWPROF_PORT_FAST_COUNTING
    push {r4-r8, lr}
    saved 6
    ldr r2, =fwprof_root
    ldm r2, {r2-r6, r8}
    cmp r2, #FWPROF_GATE_COUNT
    bne 5f
    count r1, r0, r3, r4, r5, r6, r8, ip, r7, r2, lr
6:  pop {r4-r8, pc}
    count_otherwise r6, r2, 7f
5:  cmp r2, #FWPROF_GATE_SHUT
    beq 6b
#else
    push {r4, lr}
    saved 2
#endif
7:  mov r2, r0
    mov r0, r1
    mov r1, r2
    bl fwprof_count_call
#ifdef FWPROF_PORT_FAST_COUNTING
    b 6b
#else
    pop {r4, pc}
#endif
end __cyg_profile_func_enter

hook __cyg_profile_func_exit
    bx lr
end __cyg_profile_func_exit

#endif
