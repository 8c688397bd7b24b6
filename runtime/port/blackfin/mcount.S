/* -pg pushes RETS and calls this, before the prologue. R0 to R2 hold arguments, P0 the address of
 * a returned struct, and P2 the static chain. */
#define ARGUMENT_SPACE 12
#define SAVED_SIZE 24

    .section .text.__mcount, "ax"
    .global __mcount
    .type __mcount, STT_FUNC
    .balign 4
__mcount:
    .irp register, R0, R1, R2, P0, P2, RETS
    [--SP] = \register;
    .endr
    R0 = [SP + SAVED_SIZE];         /* R0: the call site */
    R1 = RETS;                      /* R1: the callee */
    SP += -ARGUMENT_SPACE;
    CALL _fwprof_count_call;
    SP += ARGUMENT_SPACE;
    .irp register, RETS, P2, P0, R2, R1, R0
    \register = [SP++];
    .endr
    RTS;
    .size __mcount, . - __mcount
