/* To the compiler this is an ordinary call after the prologue, with the call site in a0. */
#include "assembly.h"

    .section .text._mcount, "ax"
    .global _mcount
    .type _mcount, @function
    .balign 4
_mcount:
    .cfi_startproc
    mv a1, ra
    tail fwprof_count_call
    .cfi_endproc
    .size _mcount, . - _mcount
