/* The vector table and reset code of every Cortex-M board.
 *
 * Each handler is weak and has its CMSIS name; interrupt N is IRQN_Handler. A program takes one
 * over by defining it. */
    .syntax unified
    .thumb
    .cfi_sections .debug_frame

#define CPACR 0xe000ed88
#define CPACR_FPU_FULL_ACCESS (0xf << 20)
#define EXC_RETURN_PROCESS_STACK 4
#define FRAME_PC 24

.macro vector name
    .weak \name
    .thumb_set \name, Default_Handler
    .word \name
.endm

    .section .vectors, "a"
    .global board_vectors
    .type board_vectors, %object
board_vectors:
    .word board_stack_top
    .word Reset_Handler
    .irp name, NMI, HardFault, MemManage, BusFault, UsageFault, SecureFault
    vector \name\()_Handler
    .endr
    .word 0, 0, 0
    vector SVC_Handler
    vector DebugMon_Handler
    .word 0
    vector PendSV_Handler
    vector SysTick_Handler
    .irp number, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    vector IRQ\number\()_Handler
    .endr
    .size board_vectors, . - board_vectors

    .section .text.Reset_Handler, "ax"
    .global Reset_Handler
    .type Reset_Handler, %function
Reset_Handler:
    .cfi_startproc
    .cfi_undefined lr               /* unwinding ends here */
#ifdef __ARM_FP
    ldr r0, =CPACR
    ldr r1, =CPACR_FPU_FULL_ACCESS
    str r1, [r0]
    dsb
    isb
#endif
    bl board_start
1:  b 1b
    .cfi_endproc
    .size Reset_Handler, . - Reset_Handler
    .ltorg

/* Calls board_fault with the exception's number in r0 and the interrupted PC in r1. */
    .section .text.Default_Handler, "ax"
    .global Default_Handler
    .type Default_Handler, %function
Default_Handler:
    .cfi_startproc
    mov r1, sp                      /* r1: the exception frame */
    mov r0, lr
    movs r2, #EXC_RETURN_PROCESS_STACK
    tst r0, r2
    beq 1f
    mrs r1, psp
1:  ldr r1, [r1, #FRAME_PC]
    mrs r0, ipsr
    ldr r2, =board_fault
    bx r2
    .cfi_endproc
    .size Default_Handler, . - Default_Handler
    .ltorg
