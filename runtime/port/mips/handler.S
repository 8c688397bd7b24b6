/* The timer's interrupt handler, for a vector or for a dispatcher that has used only k0 and k1. */
#include "../../core/offsets.h"

#define CP0_COUNT $9
#define CP0_COMPARE $11
#define CP0_CAUSE $13
#define CP0_EPC $14
#define CAUSE_DELAY_SLOT_SHIFT 31
#define FRAME_RA 16                 /* struct fwprof_saved */
#define FRAME_FP 20
#define FRAME_HI 24
#define FRAME_LO 28
#define FRAME_OTHERS 32
#define FRAME_SIZE 104

.macro each_saved_register operation
    .set offset, FRAME_OTHERS
    .irp register, $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $24, $25
    \operation \register, offset($sp)
    .set offset, offset + 4
    .endr
    \operation $ra, FRAME_RA($sp)
.endm

/* When the next instruction is in a delay slot, EPC names the branch before it. */
.macro interrupted_pc to, scratch
    mfc0 \scratch, CP0_CAUSE
    mfc0 \to, CP0_EPC
    srl \scratch, \scratch, CAUSE_DELAY_SLOT_SHIFT
    sll \scratch, \scratch, 2
    addu \to, \to, \scratch
.endm

    .set noreorder
    .set noat
    .cfi_sections .debug_frame
    .section .text.fwprof_timer_handler, "ax"
    .global fwprof_timer_handler
    .type fwprof_timer_handler, @function
    .balign 4
fwprof_timer_handler:
    .cfi_startproc
    .cfi_undefined $ra
    addiu $sp, $sp, -FRAME_SIZE
    each_saved_register sw
    sw $fp, FRAME_FP($sp)
    mfhi $k0
    sw $k0, FRAME_HI($sp)
    mflo $k0
    sw $k0, FRAME_LO($sp)
    interrupted_pc $a0, $k0         /* a0: the interrupted PC */
    move $a1, $zero                 /* a1: no interrupt's number */
    jal fwprof_sample
    move $a2, $sp                   /* a2: the frame */
    lw $k0, FRAME_HI($sp)
    mthi $k0
    lw $k0, FRAME_LO($sp)
    mtlo $k0
    each_saved_register lw
    addiu $sp, $sp, FRAME_SIZE
    eret
    .cfi_endproc
    .size fwprof_timer_handler, . - fwprof_timer_handler

#define FAST_FRAME_SIZE 16

/*
 * The fast path of fwprof_sample for fwprof_cpu_timer. It changes nothing until it knows that the
 * sample is on time and has room, and leaves any other to fwprof_timer_handler.
 */
    .section .text.fwprof_cpu_timer_handler, "ax"
    .global fwprof_cpu_timer_handler
    .type fwprof_cpu_timer_handler, @function
    .balign 4
fwprof_cpu_timer_handler:
    .cfi_startproc
    .cfi_undefined $ra
#ifdef FWPROF_PORTABLE
    j fwprof_timer_handler
    nop
#endif
    addiu $sp, $sp, -FAST_FRAME_SIZE
    sw $t0, 0($sp)
    sw $t1, 4($sp)
    la $k0, fwprof_sampler          /* k0: the sampler */
    mfc0 $t0, CP0_COUNT
    mfc0 $t1, CP0_COMPARE
    subu $t0, $t0, $t1              /* t0: ticks since the expiry */
    lw $t1, SAMPLER_ON_TIME($k0)
    srl $t1, $t1, ON_TIME_SHIFT
    sltu $t0, $t0, $t1
    beqz $t0, 1f
    lw $k1, SAMPLER_HEAD($k0)       /* k1: the head */
    lw $t1, SAMPLER_LIMIT($k0)
    sltu $t0, $k1, $t1
    beqz $t0, 1f
    addiu $k1, $k1, 4
    interrupted_pc $t0, $t1
    sw $t0, -4($k1)
    sw $k1, SAMPLER_HEAD($k0)

    mfhi $t0                        /* t0, t1: the program's HI and LO */
    mflo $t1
    sw $t0, 8($sp)
    lw $t0, SAMPLER_SEED($k0)
    lw $k1, SAMPLER_MULTIPLIER($k0)
    mul $t0, $t0, $k1
    sw $t0, SAMPLER_SEED($k0)
    lw $k1, SAMPLER_SPAN($k0)
    multu $t0, $k1
    mfhi $t0
    lw $k1, SAMPLER_BASE($k0)
    addu $t0, $t0, $k1              /* t0: the next period */
    mfc0 $k1, CP0_COMPARE
    addu $k1, $k1, $t0
    mtc0 $k1, CP0_COMPARE
    lw $t0, 8($sp)
    mthi $t0
    mtlo $t1
    lw $t0, 0($sp)
    lw $t1, 4($sp)
    addiu $sp, $sp, FAST_FRAME_SIZE
    eret

1:  lw $t0, 0($sp)
    lw $t1, 4($sp)
    j fwprof_timer_handler
    addiu $sp, $sp, FAST_FRAME_SIZE
    .cfi_endproc
    .size fwprof_cpu_timer_handler, . - fwprof_cpu_timer_handler
