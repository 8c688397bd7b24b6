/*
 * -pg pushes LR and calls this, which pops that word back into LR. It counts a pair that is in its
 * first slot, and leaves all else to fwprof_count_call. ip is free: the compiler keeps it.
 */
#include "assembly.h"

#define SAVED_SIZE 28

function __gnu_mcount_nc
    .cfi_def_cfa_offset 4
    push {r0-r5, lr}
    .cfi_adjust_cfa_offset SAVED_SIZE
    .cfi_rel_offset r4, 16
    .cfi_rel_offset r5, 20
    .cfi_rel_offset lr, 24
    ldr r0, [sp, #SAVED_SIZE]       /* r0: the call site; lr: the callee */
#ifndef FWPROF_PORTABLE
    ldr r1, =fwprof_root
    ldm r1, {r1, r2, r3, r4}        /* the gate, the table, its slots, the multiplier */
    ldr r5, =FWPROF_GATE_COUNT
    cmp r1, r5
    bne 1f
    add r1, r0, lr, lsl #HASH_CALLEE_SHIFT
    mul r5, r1, r4                  /* r5: the hash */
#if defined(__thumb__) && !defined(__thumb2__)
    lsr r5, r5, #16                 /* as the C does with FWPROF_PORT_NARROW_MULTIPLY */
    mul r1, r5, r3
    lsr r1, r1, #16
#else
    umull r4, r1, r5, r3
#endif
    add r1, r1, r1, lsl #1
    add r2, r2, r1, lsl #2          /* r2: the slot */
    mrs r5, cpsr                    /* r5: the earlier mask */
    orr r1, r5, #CPSR_INTERRUPTS_OFF
    msr cpsr_c, r1
    ldm r2, {r1, r3, r4}            /* its caller, callee and count */
    cmp r1, r0
    cmpeq r3, lr
    mvnne r4, #0                    /* Another pair's slot is as good as a full one. */
    adds r4, r4, #1
    strne r4, [r2, #ARC_COUNT]
    msr cpsr_c, r5
    bne 2f
#endif
1:  mov r1, lr
    bl fwprof_count_call
2:  pop {r0-r5, ip, lr}
    .cfi_def_cfa_offset 0
    .cfi_restore r4
    .cfi_restore r5
    .cfi_register lr, ip
    bx ip
end __gnu_mcount_nc
