/* Reset code and vectors. The program runs in supervisor mode, with interrupts on. */
#define SR_SUPERVISOR 0x2000
#define TIMER_VECTOR (64 + 4)       /* PIT0 */
#define VECTORS 256
#define DWARF_RETURN_ADDRESS 24

    .cfi_sections .debug_frame
    .section .vectors, "a"
    .type board_vectors, @object
board_vectors:
    .long board_stack_top, board_reset
    .rept TIMER_VECTOR - 2
    .long board_unhandled
    .endr
    .long board_timer_interrupt
    .rept VECTORS - TIMER_VECTOR - 1
    .long board_unhandled
    .endr
    .size board_vectors, . - board_vectors

    .text
    .global board_reset
    .type board_reset, @function
board_reset:
    .cfi_startproc
    .cfi_undefined DWARF_RETURN_ADDRESS /* unwinding ends here */
    lea board_stack_top, %sp
    move.l #board_vectors, %d0
    movec %d0, %vbr
    move.w #SR_SUPERVISOR, %sr
    jsr board_start
1:  bra 1b
    .cfi_endproc
    .size board_reset, . - board_reset

/* The frame, a word of vector and status and then the PC, serves as board_fault's arguments. */
    .weak board_timer_interrupt
    .type board_unhandled, @function
board_timer_interrupt:
board_unhandled:
    jsr board_fault
    .size board_unhandled, . - board_unhandled
