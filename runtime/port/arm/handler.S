#include "assembly.h"

/* For the IRQ vector, or for a dispatcher to jump to with every register as the vector got it. */
function fwprof_timer_handler
    .cfi_undefined lr
    sub lr, lr, #4
    push {r0-r3, r6-r12, lr}        /* struct fwprof_saved */
    mov r0, lr                      /* r0: the interrupted PC */
    mov r1, #0                      /* r1: no interrupt's number */
    mov r2, sp                      /* r2: the frame */
    bl fwprof_sample
    ldm sp!, {r0-r3, r6-r12, pc}^
end fwprof_timer_handler

/* r0, r1: where to store the interrupted mode's SP and LR. */
function fwprof_arm_banked_registers
    mrs r2, spsr
    and r2, r2, #CPSR_MODE          /* r2: the interrupted mode */
    cmp r2, #CPSR_USER
    moveq r2, #CPSR_SYSTEM          /* the same registers, but with a way back */
    orr r2, r2, #CPSR_INTERRUPTS_OFF
    mrs r3, cpsr                    /* r3: our own mode */
    msr cpsr_c, r2
    str sp, [r0]
    str lr, [r1]
    msr cpsr_c, r3
    bx lr
end fwprof_arm_banked_registers

/* For Thumb code, which cannot reach the CPSR. r0: its value. */
function fwprof_arm_status
    mrs r0, cpsr
    bx lr
end fwprof_arm_status

function fwprof_arm_set_control
    msr cpsr_c, r0
    bx lr
end fwprof_arm_set_control

#if __ARM_ARCH >= 7
/*
 * The fast path of fwprof_sample for fwprof_cpu_timer. It changes nothing until it knows that the
 * sample is on time and has room, and leaves any other to fwprof_timer_handler.
 */
function fwprof_cpu_timer_handler
    .cfi_undefined lr
#ifdef FWPROF_PORTABLE
    b fwprof_timer_handler
#endif
    push {r0-r3, r12}
    ldr r0, =fwprof_sampler         /* r0: the sampler */
    mrc p15, 0, r1, c14, c3, 0      /* CNTV_TVAL */
    neg r1, r1                      /* r1: ticks since the expiry */
    ldr r2, [r0, #SAMPLER_ON_TIME]
    cmp r1, r2, lsr #ON_TIME_SHIFT
    ldrd r2, r3, [r0, #SAMPLER_HEAD] /* r2: the head; r3: its limit */
    cmplo r2, r3
    pophs {r0-r3, r12}
    bhs fwprof_timer_handler
    sub lr, lr, #4
    str lr, [r2], #4
    str r2, [r0, #SAMPLER_HEAD]

    ldrd r2, r3, [r0, #SAMPLER_SEED]! /* r3: the multiplier */
    mul r1, r3, r2
    str r1, [r0]
    ldmib r0, {r2, r3, r12}         /* multiplier, span, base */
    umlal r1, r12, r1, r3           /* r12: the next period */
    mrrc p15, 3, r0, r1, c14        /* CNTV_CVAL */
    adds r0, r0, r12
    adc r1, r1, #0
    mcrr p15, 3, r0, r1, c14
    pop {r0-r3, r12}
    movs pc, lr
end fwprof_cpu_timer_handler
#endif
