/* For count.S and time.S. */
    .syntax unified
    .thumb
    .cfi_sections .debug_frame

/* Each hook has its own section, so that a build links only those that its compiler calls. */
.macro hook name
    .section .text.\name, "ax", %progbits
    .balign 4
    .global \name
    .type \name, %function
    .thumb_func
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .ltorg
    .size \name, . - \name
.endm

/* Tells an unwinder of a push of so many words, with lr last, below `earlier` bytes. */
.macro saved words, earlier=0
    .cfi_def_cfa_offset 4 * \words + \earlier
    .cfi_offset lr, -4 - \earlier
.endm

/*
 * Adds 1 to `count`, and goes to `otherwise` if it was full or the key is not the callee's. A key is
 * one less than its callee, which the borrow makes up unless the count has wrapped.
 */
.macro count_if_callee count, key, callee, otherwise
    adds \count, #1
    sbcs \key, \callee, \key
    bne \otherwise
.endm
