/* Reset code and vectors. The program runs privileged, in bank 0, with interrupts on. */
#define SR_PRIVILEGED 0x40000000
#define EXPEVT 0xff000024
#define GENERAL_VECTOR 0x100
#define TLB_MISS_VECTOR 0x400
#define INTERRUPT_VECTOR 0x600
#define DWARF_PR 17

    .cfi_sections .debug_frame
    .section .vectors, "ax"

    .global board_reset
    .type board_reset, @function
board_reset:
    .cfi_startproc
    .cfi_undefined DWARF_PR         /* unwinding ends here */
    mov.l 2f, r15
    mov.l 3f, r0
    ldc r0, vbr
    mov.l 4f, r0
    ldc r0, sr
    mov.l 5f, r0
    jsr @r0
    nop
1:  bra 1b
    nop
    .balign 4
2:  .long board_stack_top
3:  .long board_reset
4:  .long SR_PRIVILEGED
5:  .long board_start
    .cfi_endproc
    .size board_reset, . - board_reset

    .org GENERAL_VECTOR
    .weak board_timer_interrupt
    .type board_unhandled, @function
board_timer_interrupt:
board_unhandled:
    mov.l 1f, r4
    mov.l @r4, r4
    stc spc, r5
    mov.l 2f, r0
    jmp @r0
    nop
    .balign 4
1:  .long EXPEVT
2:  .long board_fault
    .size board_unhandled, . - board_unhandled

    .org TLB_MISS_VECTOR
    bra board_unhandled
    nop

/* r0 is the handler's own, in bank 1. */
    .org INTERRUPT_VECTOR
    .type interrupt_vector, @function
interrupt_vector:
    mov.l 1f, r0
    jmp @r0
    nop
    .balign 4
1:  .long board_timer_interrupt
    .size interrupt_vector, . - interrupt_vector
