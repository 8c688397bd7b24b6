    .syntax unified
    .thumb
    .text

    .global unsized
    .thumb_func
unsized:
    movs r1, #3
inner_label:
    subs r1, #1
    bne inner_label
    bx lr

    .global untyped
untyped:
    nop
    bx lr

    .global sized, __alias
    .type sized, %function
    .type __alias, %function
__alias:
sized:
    nop
    bx lr
    .size sized, . - sized

    /* Code that no symbol covers. */
    nop
    nop

    .type table, %object
table:
    .word 0xbf30bf30
    .size table, . - table

    .global idle
    .type idle, %function
idle:
    .inst.w 0xf000bf30 /* A branch whose second half reads as wfi. */
    cpsid i
    wfi
    cpsie i
    isb
    adds r0, #1
    bx lr
    .size idle, . - idle
