/* Reset code and vectors. The program runs in supervisor mode, with interrupts on. */
#define SPR_ESR 62
#define SPR_IVPR 63
#define SPR_IVOR0 400
#define DECREMENTER_VECTOR 10
#define SPR_MAS0 624
#define SPR_MAS1 625
#define SPR_MAS2 626
#define SPR_MAS3 627
#define SPR_MAS7 944
#define MAS0_TLB1_ENTRY_1 0x10010000
#define MAS1_VALID_1MB 0xc0000500
#define MAS2_DEVICES_UNCACHED 0xe000000a
#define MAS3_DEVICES_READ_WRITE 0xe0000005
#define MAS7_DEVICES 0xf

.macro set_spr number, value
    lis 3, (\value)@h
    ori 3, 3, (\value)@l
    mtspr \number, 3
.endm

    .cfi_sections .debug_frame
    .section .vectors, "ax"

    .global board_reset
    .type board_reset, @function
board_reset:
    .cfi_startproc
    .cfi_undefined lr               /* unwinding ends here */
    set_spr SPR_MAS0, MAS0_TLB1_ENTRY_1
    set_spr SPR_MAS1, MAS1_VALID_1MB
    set_spr SPR_MAS2, MAS2_DEVICES_UNCACHED
    set_spr SPR_MAS3, MAS3_DEVICES_READ_WRITE
    set_spr SPR_MAS7, MAS7_DEVICES
    tlbwe
    isync

    set_spr SPR_IVPR, board_reset
    li 3, board_unhandled@l
    .irp vector, 0,1,2,3,4,5,6,7,8,9,11,12,13,14,15
    mtspr SPR_IVOR0 + \vector, 3
    .endr
    li 3, timer_vector@l
    mtspr SPR_IVOR0 + DECREMENTER_VECTOR, 3

    lis 1, board_stack_top@h
    ori 1, 1, board_stack_top@l
    li 0, 0
    stwu 0, -16(1)                  /* the first frame, with no back chain */
    wrteei 1
    bl board_start
1:  b 1b
    .cfi_endproc
    .size board_reset, . - board_reset

/* A vector must be aligned, and within 64 KB of IVPR. */
    .balign 16
    .type timer_vector, @function
timer_vector:
    b board_timer_interrupt
    .size timer_vector, . - timer_vector

    .balign 16
    .weak board_timer_interrupt
    .type board_unhandled, @function
board_timer_interrupt:
board_unhandled:
    mfspr 3, SPR_ESR
    mfsrr0 4
    b board_fault
    .size board_unhandled, . - board_unhandled
