/* Reset code and vectors. The program runs in System mode, with interrupts on. */
#define MODE_IRQ 0x12
#define MODE_SYSTEM 0x1f
#define INTERRUPTS_OFF 0xc0
#define INTERRUPT_STACK_SIZE 2048

    .syntax unified
    .arm
    .cfi_sections .debug_frame
    .section .vectors, "ax"

    .type board_vectors, %function
board_vectors:
    b Reset_Handler
    .rept 5
    b board_unhandled
    .endr
    b board_timer_interrupt         /* IRQ */
    b board_unhandled
    .size board_vectors, . - board_vectors

    .global Reset_Handler
    .type Reset_Handler, %function
Reset_Handler:
    .cfi_startproc
    .cfi_undefined lr               /* unwinding ends here */
#if __ARM_ARCH >= 7
    ldr r0, =board_vectors
    mcr p15, 0, r0, c12, c0, 0      /* VBAR */
#endif
    msr cpsr_c, #MODE_IRQ | INTERRUPTS_OFF
    ldr sp, =interrupt_stack + INTERRUPT_STACK_SIZE
    msr cpsr_c, #MODE_SYSTEM
    ldr sp, =board_stack_top
    bl board_start
1:  b 1b
    .cfi_endproc
    .size Reset_Handler, . - Reset_Handler

/* Calls board_fault with the exception's mode in r0, and in r1 a PC at or just past the cause. */
    .weak board_timer_interrupt
    .type board_timer_interrupt, %function
    .type board_unhandled, %function
board_timer_interrupt:
board_unhandled:
    mrs r0, cpsr
    and r0, r0, #MODE_SYSTEM
    sub r1, lr, #4
    msr cpsr_c, #MODE_SYSTEM | INTERRUPTS_OFF
    bl board_fault
    .size board_unhandled, . - board_unhandled
    .ltorg

    .bss
    .balign 8
interrupt_stack:
    .space INTERRUPT_STACK_SIZE
