/* The trap handlers, for the timer's entry of a vectored mtvec. One section keeps them in reach. */
#include "assembly.h"
#include "timer.h"

#define FRAME_SIZE (20 * WORD)      /* struct fwprof_saved */

.macro each_of operation, registers:vararg
    .irp register, \registers
    \operation \register, offset(sp)
    .set offset, offset + WORD
    .endr
.endm

.macro each_saved_register operation
    .set offset, 2 * WORD
#ifdef __riscv_32e
    each_of \operation, a0, a1, a2, a3, a4, a5
    .set offset, offset + 2 * WORD
    each_of \operation, t0, t1, t2
#else
    each_of \operation, a0, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6
#endif
    \operation ra, 0(sp)
.endm

    .section .text.fwprof_timer_handler, "ax"
    .global fwprof_timer_handler
    .type fwprof_timer_handler, @function
    .balign 4
fwprof_timer_handler:
    .cfi_startproc
    .cfi_undefined ra
    addi sp, sp, -FRAME_SIZE
    each_saved_register STORE
    STORE s0, WORD(sp)
    csrr a0, mepc                   /* a0: the interrupted PC */
    li a1, 0                        /* a1: no interrupt's number */
    mv a2, sp                       /* a2: the frame */
    call fwprof_sample
    each_saved_register LOAD
    addi sp, sp, FRAME_SIZE
    mret
    .cfi_endproc
    .size fwprof_timer_handler, . - fwprof_timer_handler

#define FAST_FRAME_SIZE (4 * WORD)

.macro each_fast_register operation
    \operation a0, 0 * WORD(sp)
    \operation a1, 1 * WORD(sp)
    \operation a2, 2 * WORD(sp)
    \operation a3, 3 * WORD(sp)
.endm

/*
 * The fast path of fwprof_sample for fwprof_cpu_timer. It changes nothing until it knows that the
 * sample is on time and has room, and leaves any other to fwprof_timer_handler.
 */
    .section .text.fwprof_timer_handler, "ax"
    .global fwprof_cpu_timer_handler
    .type fwprof_cpu_timer_handler, @function
    .balign 4
fwprof_cpu_timer_handler:
    .cfi_startproc
    .cfi_undefined ra
#ifdef FWPROF_PORTABLE
    j fwprof_timer_handler
#endif
    addi sp, sp, -FAST_FRAME_SIZE
    each_fast_register STORE
    lla a0, fwprof_sampler          /* a0: the sampler */
    li a1, FWPROF_RISCV_MTIME
    lw a1, 0(a1)
    li a2, FWPROF_RISCV_MTIMECMP
    lw a2, 0(a2)
    SUBTRACT32 a1, a1, a2           /* a1: ticks since the expiry */
    lw a2, SAMPLER_ON_TIME(a0)
    SHIFT_RIGHT32 a2, a2, ON_TIME_SHIFT
    bgeu a1, a2, 2f
    LOAD a1, SAMPLER_HEAD(a0)       /* a1: the head */
    LOAD a2, SAMPLER_LIMIT(a0)
    bgeu a1, a2, 2f
    csrr a2, mepc
#if __riscv_xlen == 64
    srli a3, a2, 32
    bnez a3, 2f
#endif
    sw a2, 0(a1)
    addi a1, a1, 4
    STORE a1, SAMPLER_HEAD(a0)

    lw a1, SAMPLER_SEED(a0)
    lw a2, SAMPLER_MULTIPLIER(a0)
    mul a1, a1, a2
    sw a1, SAMPLER_SEED(a0)
    lw a2, SAMPLER_SPAN(a0)
#if __riscv_xlen == 64
    slli a1, a1, 32
#endif
    mulhu a1, a1, a2
    lw a2, SAMPLER_BASE(a0)
    add a1, a1, a2                  /* a1: the next period */
    li a0, FWPROF_RISCV_MTIMECMP
    LOAD a2, 0(a0)
    add a2, a2, a1
    STORE a2, 0(a0)
#if __riscv_xlen == 32
    bgeu a2, a1, 1f
    lw a2, 4(a0)                    /* the carry */
    addi a2, a2, 1
    sw a2, 4(a0)
#endif
1:  each_fast_register LOAD
    addi sp, sp, FAST_FRAME_SIZE
    mret

2:  each_fast_register LOAD
    addi sp, sp, FAST_FRAME_SIZE
    j fwprof_timer_handler
    .cfi_endproc
    .size fwprof_cpu_timer_handler, . - fwprof_cpu_timer_handler
