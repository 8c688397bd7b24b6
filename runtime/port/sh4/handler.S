/* The timer's interrupt handler, for the vector at VBR + 0x600 to jump to. The program must run
 * in register bank 0: r0 to r7 are then the handler's own. */
#include "../../core/offsets.h"

#define TMU0 0xffd80008
#define TIMER_COUNT 4
#define TIMER_CONTROL 8
#define CLOCK_COUNT 16
#define CONTROL_INTERRUPT 0x20

    .cfi_sections .debug_frame
    .section .text.fwprof_timer_handler, "ax"
    .global fwprof_timer_handler
    .type fwprof_timer_handler, @function
    .balign 4
fwprof_timer_handler:
.Lany_sample:
    .cfi_startproc
    .cfi_undefined pr
    sts.l pr, @-r15                 /* struct fwprof_saved */
    sts.l mach, @-r15
    sts.l macl, @-r15
    mov.l r14, @-r15
    stc spc, r4                     /* r4: the interrupted PC */
    mov #0, r5                      /* r5: no interrupt's number */
    mov.l 1f, r0
    jsr @r0
    mov r15, r6                     /* r6: the frame */
    add #4, r15
    lds.l @r15+, macl
    lds.l @r15+, mach
    lds.l @r15+, pr
    rte
    nop
    .balign 4
1:  .long fwprof_sample
    .cfi_endproc
    .size fwprof_timer_handler, . - fwprof_timer_handler

/*
 * The fast path of fwprof_sample for fwprof_cpu_timer. It changes nothing until it knows that the
 * sample is on time and has room, and leaves any other to fwprof_timer_handler.
 */
    .global fwprof_cpu_timer_handler
    .type fwprof_cpu_timer_handler, @function
fwprof_cpu_timer_handler:
    .cfi_startproc
    .cfi_undefined pr
#ifdef FWPROF_PORTABLE
    bra .Lany_sample
    nop
#endif
    mov.l 1f, r1                    /* r1: the sampler */
    mov.l 2f, r2                    /* r2: the timer */
    mov.l @(SAMPLER_PORT_WORD, r1), r5 /* r5: the expiry, by the clock, which is ~count */
    mov.l @(CLOCK_COUNT, r2), r3
    not r3, r3
    sub r5, r3                      /* r3: ticks since the expiry */
    mov.l @(SAMPLER_ON_TIME, r1), r4
    shlr8 r4
    cmp/hs r4, r3
    bt .Lany_sample
    mov.l @(SAMPLER_HEAD, r1), r3   /* r3: the head */
    mov.l @(SAMPLER_LIMIT, r1), r4
    cmp/hs r4, r3
    bt .Lany_sample
    stc spc, r4
    mov.l r4, @r3
    add #4, r3
    mov.l r3, @(SAMPLER_HEAD, r1)

    sts mach, r6                    /* r6, r7: the program's MACH and MACL */
    sts macl, r7
    mov.l @(SAMPLER_SEED, r1), r3
    mov.l @(SAMPLER_MULTIPLIER, r1), r4
    mul.l r3, r4
    sts macl, r3
    mov.l r3, @(SAMPLER_SEED, r1)
    mov.l @(SAMPLER_SPAN, r1), r4
    dmulu.l r3, r4
    sts mach, r3
    mov.l @(SAMPLER_BASE, r1), r4
    add r4, r3                      /* r3: the next period */
    add r3, r5
    mov.l r5, @(SAMPLER_PORT_WORD, r1)
    mov.l @(CLOCK_COUNT, r2), r4
    add r5, r4                      /* r4: the ticks to go, less the one that the underflow takes */
    mov.l r4, @(TIMER_COUNT, r2)
    mov #CONTROL_INTERRUPT, r0
    mov.w r0, @(TIMER_CONTROL, r2)
    lds r6, mach
    lds r7, macl
    rte
    nop
    .balign 4
1:  .long fwprof_sampler
2:  .long TMU0
    .cfi_endproc
    .size fwprof_cpu_timer_handler, . - fwprof_cpu_timer_handler
