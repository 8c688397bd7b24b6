/* The timer's interrupt handler. The vector jumps here with every register as the program left it. */
    .section .text.fwprof_timer_handler, "ax"
    .global fwprof_timer_handler, fwprof_cpu_timer_handler
    .type fwprof_timer_handler, %function
    .balign 4
fwprof_timer_handler:
fwprof_cpu_timer_handler:
    /* PORT: save the flags, every register that a C function may change, and the frame pointer,
     * as struct fwprof_saved describes. */
    /* PORT: call fwprof_sample(the interrupted PC, 0, the frame's address). */
    /* PORT: restore them, and return from the interrupt. */
    .size fwprof_timer_handler, . - fwprof_timer_handler
