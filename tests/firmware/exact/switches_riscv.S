/*
 * Three ways in which kernels switch tasks on RV32, for switches.c.
 *   BY_MRET:       a yield saves a trap's frame, and so ends in mret too.
 *   BY_SCHEDULER:  traps and yields jump to a scheduler, which waits, and never returns to them.
 *   BY_CALL:       one function swaps registers through the contexts, and the handler calls it.
 * A frame has the PC, and then x1 to x31; in the place of x2 it says whether a trap made it.
 */
#define FRAME 128
#define MTIME 0x200bff8
#define MTIMECMP 0x2004000
#define PERIOD 331
#define RETURN_ENABLED 0x1880

.macro function name
    .balign 4
    .global \name
    .type \name, @function
\name:
.endm

.macro each operation
    .irp n, 1,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation x\n, 4 * \n(sp)
    .endr
.endm

.macro each_preserved operation, base
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11
    \operation s\n, 8 + 4 * \n(\base)
    .endr
.endm

.macro keep_sp
    lw t0, running
    sw sp, (t0)
.endm

.macro leave_trap
    lw t0, (sp)
    csrw mepc, t0
    li t0, RETURN_ENABLED
    csrw mstatus, t0
    each lw
    addi sp, sp, FRAME
    mret
.endm

    .text
function spin
    addi a0, a0, -1
    bnez a0, spin
    ret

function next_tick
    li t0, MTIME
    lw t1, (t0)
    addi t1, t1, PERIOD
    li t0, MTIMECMP
    sw t1, (t0)
    sw zero, 4(t0)
    ret

function start_timer
    csrci mstatus, 8
    la t0, trap
    csrw mtvec, t0
    li t0, 128
    csrs mie, t0
    j next_tick

/* a0 is the context, a1 the top of its stack, a2 the entry. */
function prepare
    addi a1, a1, -FRAME
    sw a2, (a1)
    sw a2, 8(a1)
    sw a1, (a0)
    la t0, trap_exit
    sw t0, 4(a0)
    ret

function trap
    addi sp, sp, -FRAME
    each sw
    csrr t0, mepc
    sw t0, (sp)
    sw t0, 8(sp)
    call next_tick
#if defined BY_MRET
    keep_sp
    call choose
    lw sp, (a0)
#elif defined BY_CALL
    call swap
#else
    /* s11 counts the ticks for which the scheduler is still to wait, if that is what ran. */
    lw t0, running
    beqz t0, 1f
    sw sp, (t0)
    li s11, 1
    j scheduler
1:  addi sp, sp, FRAME
    addi s11, s11, -1
    j scheduler
#endif
function trap_exit
    leave_trap

#if defined BY_MRET
function yield
    csrci mstatus, 8
    addi sp, sp, -FRAME
    each sw
    sw ra, (sp)
    keep_sp
    call choose
    lw sp, (a0)
    j trap_exit

#elif defined BY_CALL
function yield
    csrci mstatus, 8
    addi sp, sp, -16
    sw ra, (sp)
    call swap
    lw ra, (sp)
    addi sp, sp, 16
    csrsi mstatus, 8
    ret

function swap
    lw a1, running
    sw sp, (a1)
    sw ra, 4(a1)
    each_preserved sw, a1
    call choose
    lw sp, (a0)
    lw ra, 4(a0)
    each_preserved lw, a0
    ret

#else
function yield
    csrci mstatus, 8
    addi sp, sp, -FRAME
    each sw
    sw zero, 8(sp)
    keep_sp
    li s11, 5
    la t1, scheduler
    jr t1

function scheduler
    sw zero, running, t0
    csrsi mstatus, 8
1:  bgtz s11, 1b
    csrci mstatus, 8
    call choose
    lw sp, (a0)
    lw t0, 8(sp)
    beqz t0, 2f
    leave_trap
2:  each lw
    addi sp, sp, FRAME
    csrsi mstatus, 8
    ret
#endif
