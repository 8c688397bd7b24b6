/* The timer's interrupt handler, for EVT6. */
#define ARGUMENT_SPACE 12

/* With the two after them, struct fwprof_saved. A loop's count comes back after its bounds. */
#define SAVED ASTAT, R0, R1, R2, R3, P0, P1, P2, I0, I1, I2, I3, M0, M1, M2, M3, \
    B0, B1, B2, B3, L0, L1, L2, L3, A0.X, A0.W, A1.X, A1.W, LC0, LC1, LT0, LT1, LB0, LB1
#define SAVED_IN_REVERSE LB1, LB0, LT1, LT0, LC1, LC0, A1.W, A1.X, A0.W, A0.X, L3, L2, L1, L0, \
    B3, B2, B1, B0, M3, M2, M1, M0, I3, I2, I1, I0, P2, P1, P0, R3, R2, R1, R0, ASTAT

    .section .text.fwprof_timer_handler, "ax"
    .global _fwprof_timer_handler, _fwprof_cpu_timer_handler
    .type _fwprof_timer_handler, STT_FUNC
    .balign 4
_fwprof_timer_handler:
_fwprof_cpu_timer_handler:
    .irp register, SAVED
    [--SP] = \register;
    .endr
    [--SP] = FP;
    [--SP] = RETS;
    R1 = 0;                         /* R1: no interrupt's number */
    .irp register, L0, L1, L2, L3, LC0, LC1
    \register = R1;                 /* C wants no circular buffer, and no loop under way. */
    .endr
    R0 = RETI;
    BITCLR (R0, 0);                 /* R0: the interrupted PC, less the mark of self-nesting */
    R2 = SP;                        /* R2: the frame */
    SP += -ARGUMENT_SPACE;
    CALL _fwprof_sample;
    SP += ARGUMENT_SPACE;
    RETS = [SP++];
    FP = [SP++];
    .irp register, SAVED_IN_REVERSE
    \register = [SP++];
    .endr
    RTI;
    .size _fwprof_timer_handler, . - _fwprof_timer_handler
