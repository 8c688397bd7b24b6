/* Reset code and vectors. The program runs in kernel mode, with interrupts on. */
#define STATUS $12
#define CAUSE $13
#define EPC $14
#define EBASE $15, 1
#define STATUS_INTERRUPTS_ON 1
#define CAUSE_INTERRUPT_VECTOR (1 << 23)
#define GENERAL_VECTOR 0x180
#define INTERRUPT_VECTOR 0x200
#define ARGUMENT_SPACE 16

    .set noreorder
    .cfi_sections .debug_frame
    .section .vectors, "ax"

    .type board_vectors, @function
board_vectors:
    j board_unhandled               /* TLB refill */
    nop
    .org GENERAL_VECTOR
    j board_unhandled
    nop
    .org INTERRUPT_VECTOR
    j board_timer_interrupt
    nop
    .size board_vectors, . - board_vectors

    .global board_reset
    .type board_reset, @function
board_reset:
    .cfi_startproc
    .cfi_undefined $ra              /* unwinding ends here */
    la $t0, board_vectors
    mtc0 $t0, EBASE
    li $t0, CAUSE_INTERRUPT_VECTOR
    mtc0 $t0, CAUSE
    li $t0, STATUS_INTERRUPTS_ON
    mtc0 $t0, STATUS
    ehb
    la $sp, board_stack_top - ARGUMENT_SPACE
    jal board_start
    nop
1:  b 1b
    nop
    .cfi_endproc
    .size board_reset, . - board_reset

    .weak board_timer_interrupt
    .type board_unhandled, @function
board_timer_interrupt:
board_unhandled:
    mfc0 $a0, CAUSE
    j board_fault
    mfc0 $a1, EPC
    .size board_unhandled, . - board_unhandled
