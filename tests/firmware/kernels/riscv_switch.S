/*
 * It saves the registers on the task's stack, and calls C on a stack of its own. The ways in which
 * real kernels differ are:
 *
 * (default)       it loads the next SP from a variable
 * -DBY_RESULT     C returns the next SP
 * -DBY_ROUTINES   it calls routines that save and restore, and counts the depth of traps
 *
 * With -DBY_SCRATCH, the software interrupt swaps SP with mscratch, and calls plain C.
 */
#if __riscv_xlen == 64
#define LOAD ld
#define STORE sd
#define WORD 8
#else
#define LOAD lw
#define STORE sw
#define WORD 4
#endif

.macro each_register operation
    .irp number, 5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation x\number, \number * WORD(sp)
    .endr
.endm

.macro save
    each_register STORE
    csrr t0, mepc
    addi t0, t0, 4
    STORE t0, 0(sp)
    mv a0, sp
    mv s0, sp
.endm

.macro restore
    LOAD t0, 0(sp)
    csrw mepc, t0
    LOAD ra, WORD(sp)
    each_register LOAD
    addi sp, sp, 32 * WORD
    mret
.endm

    .text
    .balign 64
    .global port_vectors
port_vectors:
    .option push
    .option norvc
    j switch_handler
    j .
    j .
#ifdef BY_SCRATCH
    j software_entry
#else
    j software_handler
#endif
    .option pop

#ifdef BY_SCRATCH
    .global software_entry
software_entry:
    csrrw sp, mscratch, sp
    addi sp, sp, -32 * WORD
    STORE ra, WORD(sp)
    each_register STORE
    call software_handler
    LOAD ra, WORD(sp)
    each_register LOAD
    addi sp, sp, 32 * WORD
    csrrw sp, mscratch, sp
    mret
#endif

    .global switch_handler
switch_handler:
    addi sp, sp, -32 * WORD
    STORE ra, WORD(sp)
#if defined BY_ROUTINES
    call save_state
    call switch_in_place
    call restore_state
    j .

    .global save_state
save_state:
    save
    la t0, depth
    lw t1, 0(t0)
    addi t2, t1, 1
    sw t2, 0(t0)
    bnez t1, 1f
    STORE sp, task_sp, t0
    la sp, handler_stack_top
1:  ret

    .global restore_state
restore_state:
    la t0, depth
    lw t1, 0(t0)
    addi t1, t1, -1
    sw t1, 0(t0)
    bnez t1, 1f
    LOAD sp, task_sp
1:  restore
#else
    save
#if defined BY_RESULT
    la sp, handler_stack_top
    call kernel_switch
    mv sp, a0
#else
    STORE sp, task_sp, t0
    la sp, handler_stack_top
    call switch_in_place
    LOAD sp, task_sp
#endif
    .global leave_handler
leave_handler:
    restore
#endif

    .type switch_in_place, @function
switch_in_place:
    addi sp, sp, -16
    STORE ra, 0(sp)
    call kernel_switch
    STORE a0, task_sp, t0
    LOAD ra, 0(sp)
    addi sp, sp, 16
    ret
    .size switch_in_place, . - switch_in_place

    .bss
    .balign 16
    .space 512
    .global handler_stack_top
handler_stack_top:
task_sp:
    .space 8
depth:
    .space 4
