/* The timer's interrupt handler, for IVOR10. SRR0 and SRR1 stay live, so the runtime's code and
 * data must be mapped by entries that never miss. */
#include "../../core/offsets.h"
#include "timer.h"

#define FRAME_LR 8                  /* struct fwprof_saved, and then the rest */
#define FRAME_R31 12
#define FRAME_CR 16
#define FRAME_CTR 20
#define FRAME_XER 24
#define FRAME_R0 28
#define FRAME_SIZE 80

.macro each_saved_register operation
    \operation %r0, FRAME_R0(%r1)
    .irp number, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    \operation %r\number, FRAME_R0 + 4 * (\number - 2)(%r1)
    .endr
.endm

.macro save read, offset
    \read %r0
    stw %r0, \offset(%r1)
.endm

.macro restore write, offset
    lwz %r0, \offset(%r1)
    \write %r0
.endm

    .cfi_sections .debug_frame
    .section .text.fwprof_timer_handler, "ax"
    .global fwprof_timer_handler
    .type fwprof_timer_handler, @function
    .balign 16
fwprof_timer_handler:
    .cfi_startproc
    .cfi_undefined lr
    stwu %r1, -FRAME_SIZE(%r1)
    each_saved_register stw
    stw %r31, FRAME_R31(%r1)
    save mflr, FRAME_LR
    save mfcr, FRAME_CR
    save mfctr, FRAME_CTR
    save mfxer, FRAME_XER
    mfsrr0 %r3                      /* r3: the interrupted PC */
    li %r4, 0                       /* r4: no interrupt's number */
    mr %r5, %r1                     /* r5: the frame */
    bl fwprof_sample
    restore mtxer, FRAME_XER
    restore mtctr, FRAME_CTR
    restore mtcr, FRAME_CR
    restore mtlr, FRAME_LR
    each_saved_register lwz
    addi %r1, %r1, FRAME_SIZE
    rfi
    .cfi_endproc
    .size fwprof_timer_handler, . - fwprof_timer_handler

.macro each_fast_register operation
    .irp number, 3, 4, 5, 6
    \operation %r\number, 4 * \number(%r1)
    .endr
.endm

#define FAST_FRAME_CR 8
#define FAST_FRAME_SIZE 32

.macro leave_fast_path
    lwz %r3, FAST_FRAME_CR(%r1)
    mtcr %r3
    each_fast_register lwz
    addi %r1, %r1, FAST_FRAME_SIZE
.endm

/*
 * The fast path of fwprof_sample for fwprof_cpu_timer. It changes nothing until it knows that the
 * sample is on time and has room, and leaves any other to fwprof_timer_handler.
 */
    .section .text.fwprof_cpu_timer_handler, "ax"
    .global fwprof_cpu_timer_handler
    .type fwprof_cpu_timer_handler, @function
    .balign 16
fwprof_cpu_timer_handler:
    .cfi_startproc
    .cfi_undefined lr
#ifdef FWPROF_PORTABLE
    b fwprof_timer_handler
#endif
    stwu %r1, -FAST_FRAME_SIZE(%r1)
    each_fast_register stw
    mfcr %r3
    stw %r3, FAST_FRAME_CR(%r1)
    lis %r3, fwprof_sampler@ha
    addi %r3, %r3, fwprof_sampler@l /* r3: the sampler */
    mfspr %r4, SPR_TIME_BASE
    lwz %r5, SAMPLER_PORT_WORD(%r3) /* r5: the expiry, by the time base */
    sub %r4, %r4, %r5
    lwz %r6, SAMPLER_ON_TIME(%r3)
    srwi %r6, %r6, ON_TIME_SHIFT
    cmplw %r4, %r6
    bge 1f
    lwz %r4, SAMPLER_HEAD(%r3)      /* r4: the head */
    lwz %r6, SAMPLER_LIMIT(%r3)
    cmplw %r4, %r6
    bge 1f
    mfsrr0 %r6
    stw %r6, 0(%r4)
    addi %r4, %r4, 4
    stw %r4, SAMPLER_HEAD(%r3)

    lwz %r4, SAMPLER_SEED(%r3)
    lwz %r6, SAMPLER_MULTIPLIER(%r3)
    mullw %r4, %r4, %r6
    stw %r4, SAMPLER_SEED(%r3)
    lwz %r6, SAMPLER_SPAN(%r3)
    mulhwu %r4, %r4, %r6
    lwz %r6, SAMPLER_BASE(%r3)
    add %r4, %r4, %r6               /* r4: the next period */
    add %r5, %r5, %r4
    stw %r5, SAMPLER_PORT_WORD(%r3)
    lis %r4, STATUS_EXPIRED@h
    mtspr SPR_TIMER_STATUS, %r4
    mfspr %r4, SPR_TIME_BASE
    sub %r4, %r5, %r4
    mtspr SPR_DECREMENTER, %r4
    leave_fast_path
    rfi

1:  leave_fast_path
    b fwprof_timer_handler
    .cfi_endproc
    .size fwprof_cpu_timer_handler, . - fwprof_cpu_timer_handler
