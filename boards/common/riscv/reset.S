/* Reset code and vectors. The program runs in machine mode, with interrupts on. */
#define MSTATUS_MIE 8
#define MTVEC_VECTORED 1
#define MACHINE_TIMER_CAUSE 7
#define CAUSES 16
#define SOFTWARE_INTERRUPT 8

    .cfi_sections .debug_frame
    .section .vectors, "ax"

    .global board_reset
    .type board_reset, @function
board_reset:
    .cfi_startproc
    .cfi_undefined ra               /* unwinding ends here */
    la sp, board_stack_top
    la t0, board_vectors + MTVEC_VECTORED
    csrw mtvec, t0
#ifdef BOARD_CORES
    csrr t0, mhartid
    bnez t0, 2f
#endif
    csrsi mstatus, MSTATUS_MIE
    call board_start
1:  j 1b
#ifdef BOARD_CORES
2:  csrwi mie, SOFTWARE_INTERRUPT   /* it ends the wait, and is never taken */
    wfi
    csrr t0, mip
    andi t0, t0, SOFTWARE_INTERRUPT
    beqz t0, 2b
    csrwi mie, 0
    lw sp, board_core_stack_top
    csrsi mstatus, MSTATUS_MIE
    call board_core_main
#endif
    .cfi_endproc
    .size board_reset, . - board_reset

    .balign 64
    .option push
    .option norvc                   /* each entry takes four bytes */
    .type board_vectors, @function
board_vectors:
    .rept MACHINE_TIMER_CAUSE
    j board_unhandled
    .endr
    j board_timer_interrupt
    .rept CAUSES - MACHINE_TIMER_CAUSE - 1
    j board_unhandled
    .endr
    .size board_vectors, . - board_vectors
    .option pop

    .weak board_timer_interrupt
    .type board_unhandled, @function
board_timer_interrupt:
board_unhandled:
    csrr a0, mcause
    csrr a1, mepc
    tail board_fault
    .size board_unhandled, . - board_unhandled
