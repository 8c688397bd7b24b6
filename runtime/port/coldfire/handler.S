/* The timer's interrupt handler, for its entry in the vector table. */
#define SAVED_SIZE 20               /* struct fwprof_saved, up to what the CPU pushed */
#define FRAME_PC 24
#define ARGUMENTS_SIZE 12
#define DWARF_RETURN_ADDRESS 24

    .cfi_sections .debug_frame
    .section .text.fwprof_timer_handler, "ax"
    .global fwprof_timer_handler
    .type fwprof_timer_handler, @function
    .balign 4
fwprof_timer_handler:
    .cfi_startproc
    .cfi_undefined DWARF_RETURN_ADDRESS
    lea -SAVED_SIZE(%sp), %sp
    movem.l %d0-%d1/%a0-%a1/%a6, (%sp)
    pea (%sp)                       /* the frame */
    clr.l -(%sp)                    /* no interrupt's number */
    move.l FRAME_PC + 8(%sp), -(%sp) /* the interrupted PC */
    jsr fwprof_sample
    movem.l ARGUMENTS_SIZE(%sp), %d0-%d1/%a0-%a1
    lea ARGUMENTS_SIZE + SAVED_SIZE(%sp), %sp
    rte
    .cfi_endproc
    .size fwprof_timer_handler, . - fwprof_timer_handler
