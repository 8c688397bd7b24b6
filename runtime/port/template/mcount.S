/* What -pg calls at the start of each function. PORT: give it the name that the compiler uses. */
    .section .text._mcount, "ax"
    .global _mcount
    .type _mcount, %function
    .balign 4
_mcount:
    /* PORT: save every register that may hold an argument of the instrumented function. */
    /* PORT: call fwprof_count_call(that function's return address, our own return address). */
    /* PORT: restore them, undo what the compiler's call did to the stack, and return. */
    .size _mcount, . - _mcount
