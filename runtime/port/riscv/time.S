/*
 * The hooks that time calls: the usual paths of fwprof_timed_enter and fwprof_timed_exit in
 * core/timing.c, which get all else. Both have the callee in a0 and the call site in a1, and change
 * nothing in memory until they know that the call is a usual one.
 *
 * RV32 works on the lower halves of times. A signed word that is added to one cannot carry or
 * borrow without changing its top bit, so only then does the upper half need a look.
 */
#include "hook_macros.inc"

#if defined FWPROF_TIMED && defined FWPROF_PORT_FAST_TIMING

/*
 * Leaves a2: the state; a3: the earlier mask; a4: the clock's reading; a5: the time to charge;
 * a6: the top frame; a7: now, with that time. `clock_otherwise` must follow in the same hook.
 */
.macro begin bias, slow
    find_root a2
    load_root a3, 0, a2
    li a4, FWPROF_GATE_TIME
    bne a3, a4, \slow\()_gate
    load_root a2, ROOT_TABLE, a2
    csrrci a3, mstatus, MSTATUS_MIE
    LOAD t1, TIMING_FAST_CONTEXT(a2)
    blez t1, \slow\()_clock
    csrr a4, mcycle
    LOAD a5, TIMING_LAST(a2)
    SUBTRACT32 a5, a4, a5
    bgeu a5, t1, \slow
    slli a5, a5, FWPROF_TICK_SHIFT
\slow\()_clocked:
    LOAD t1, \bias(a2)
    add a5, a5, t1
    LOAD a6, TIMING_TOP(a2)
    LOAD t1, TIMING_NOW(a2)
    add a7, t1, a5
#if __riscv_xlen == 32
    xor t1, t1, a7
    bltz t1, \slow
#endif
.endm

/* Reads a clock that is a register in memory; and hands all that is not usual to `function`. */
.macro clock_otherwise slow, function
\slow\()_clock:
    beqz t1, \slow
    LOAD a4, TIMING_COUNTER(a2)
    lw a4, 0(a4)
    LOAD a5, TIMING_LAST(a2)
    sub a5, a4, a5
    LOAD t1, TIMING_STEP(a2)
    mul a5, a5, t1
    LOAD t1, TIMING_SCALE(a2)
#if __riscv_xlen == 32
    mulhu t2, a5, t1
    bnez t2, \slow
    mul a5, a5, t1
    bgez a5, \slow\()_clocked
#else
    slli a5, a5, 32
    srli a5, a5, 32
    mul a5, a5, t1
    j \slow\()_clocked
#endif
\slow:
    csrw mstatus, a3
1:  mv a2, sp
    mv a3, ra
    tail \function
\slow\()_gate:
    bnez a3, 1b
    ret
.endm

/* Adds a signed word to a time. `carry_otherwise` must follow in the same hook. Uses t1 and t2. */
.macro add_time name, offset, base, amount
    LOAD t1, \offset(\base)
    add t2, t1, \amount
    STORE t2, \offset(\base)
#if __riscv_xlen == 32
    xor t1, t1, t2
    bltz t1, \name\()_carry
\name\()_added:
#endif
.endm

.macro carry_otherwise name, offset, base, amount
#if __riscv_xlen == 32
\name\()_carry:
    sltu t1, t2, \amount
    srai t2, \amount, 31
    add t1, t1, t2
    lw t2, (\offset + 4)(\base)
    add t2, t2, t1
    sw t2, (\offset + 4)(\base)
    j \name\()_added
#endif
.endm

.macro read_clock to
    LOAD \to, TIMING_COUNTER(a2)
    bnez \to, 8f
    csrr \to, mcycle
    j 9f
8:  lw \to, 0(\to)
9:
.endm

/* t3: the pair; t5: the caller. */
.macro check_pair otherwise
    LOAD t1, (PAIR_ARC + ARC_CALLER)(t3)
    bne t1, t5, \otherwise
    LOAD t1, (PAIR_ARC + ARC_CALLEE)(t3)
    bne t1, a0, \otherwise
.endm

/* Sets t3 from t0: the hash; t2: slots. */
.macro find_pair
    mulhu t3, t0, t2
    LOAD t1, TIMING_STRIDE(a2)
    mul t3, t3, t1
    LOAD t1, TIMING_PAIRS(a2)
    add t3, t3, t1
.endm

hook __cyg_profile_func_enter
    begin TIMING_ENTER_BIAS, .Lenter_slow
    LOAD t1, FRAME_SP(a6)
    bgtu sp, t1, .Lenter_slow
    LOAD t4, FRAME_CHILD(a6)        /* t4: the new frame */
    beqz t4, .Lenter_slow
    LOAD t5, FRAME_FUNCTION(a6)     /* t5: the caller */
    LOAD t1, TIMING_MULTIPLIER(a2)
    hash_pair t0, t5, a0, t1        /* t0: the hash */
    LOAD t2, TIMING_SLOTS(a2)       /* t2: slots */
    find_pair                       /* t3: the pair */
    check_pair .Lenter_collision
.Lenter_found:
    LOAD t6, (PAIR_ARC + ARC_COUNT)(t3)
    addi t6, t6, 1                  /* t6: the count */
    beqz t6, .Lenter_slow
    LOAD t5, PAIR_CALLEE(t3)        /* t5: the callee's slot */
    LOAD t0, FUNCTION_RUNNING(t5)   /* t0: its innermost frame so far */
    bnez t0, .Lenter_recursive
.Lenter_usual:
    STORE a4, TIMING_LAST(a2)
    STORE a7, TIMING_NOW(a2)
    LOAD a4, FRAME_TIMES(a6)
    add_time .Lenter_self, TIMES_SELF, a4, a5
    STORE t6, (PAIR_ARC + ARC_COUNT)(t3)
    STORE t4, FUNCTION_RUNNING(t5)
    STORE a0, FRAME_CALLEE(t4)
    STORE a1, FRAME_SITE(t4)
    STORE sp, FRAME_SP(t4)
    STORE a7, FRAME_START(t4)
#if __riscv_xlen == 32
    lw t1, (TIMING_NOW + 4)(a2)
    sw t1, (FRAME_START + 4)(t4)
#endif
    STORE t5, FRAME_FUNCTION(t4)
    STORE t0, FRAME_OUTER(t4)
    addi t3, t3, PAIR_TIMES
    STORE t3, FRAME_TIMES(t4)
    STORE t4, TIMING_TOP(a2)
    csrw mstatus, a3
    ret

    /* A function that is running already, at this very sp, may have been left by longjmp. */
.Lenter_recursive:
    LOAD t1, FRAME_SP(t0)
    bne t1, sp, .Lenter_usual
    j .Lenter_slow

    /* The measured overhead has no further probes in it, so the reading moves on by their time. */
.Lenter_collision:
    read_clock t6
    sub a4, a4, t6
    li t6, MAX_PROBES
2:  beqz t1, .Lenter_slow           /* t1: a half of the key, which is 0 in an empty slot */
    addi t6, t6, -1
    beqz t6, .Lenter_slow
    mul t0, t0, t2
    find_pair
    check_pair 2b
    read_clock t6
    add a4, a4, t6
    j .Lenter_found

    carry_otherwise .Lenter_self, TIMES_SELF, a4, a5
    clock_otherwise .Lenter_slow, fwprof_timed_enter
end __cyg_profile_func_enter

hook __cyg_profile_func_exit
    begin TIMING_EXIT_BIAS, .Lexit_slow
    LOAD t1, FRAME_CALLEE(a6)
    bne t1, a0, .Lexit_slow
    LOAD t1, FRAME_SP(a6)
    bltu sp, t1, .Lexit_lower
.Lexit_usual:
    LOAD t0, FRAME_START(a6)
#if __riscv_xlen == 32
    xor t1, t0, a7
    bltz t1, .Lexit_slow
    lw t1, (FRAME_START + 4)(a6)
    lw t2, (TIMING_NOW + 4)(a2)
    bne t1, t2, .Lexit_slow
#endif
    sub t0, a7, t0                  /* t0: the call's time */
    STORE a4, TIMING_LAST(a2)
    STORE a7, TIMING_NOW(a2)
    LOAD t3, FRAME_TIMES(a6)        /* t3: the times */
    add_time .Lexit_self, TIMES_SELF, t3, a5
    LOAD t1, FRAME_PARENT(a6)
    STORE t1, TIMING_TOP(a2)
    LOAD t1, FRAME_FUNCTION(a6)
    LOAD t2, FRAME_OUTER(a6)
    STORE t2, FUNCTION_RUNNING(t1)
    bnez t2, 2f
    add_time .Lexit_total, TIMES_TOTAL, t3, t0
2:  LOAD t1, TIMES_LONGEST(t3)
    blt t1, t0, .Lexit_longest
3:  csrw mstatus, a3
    ret

    /* It has used alloca, unless is_on_another_stack could think otherwise. */
.Lexit_lower:
    LOAD t1, FRAME_SITE(a6)
    bne t1, a1, .Lexit_slow
    beq ra, a1, .Lexit_slow
    LOAD t1, TIMING_ABANDONED(a2)
    beqz t1, .Lexit_usual
    j .Lexit_slow

.Lexit_longest:
#if __riscv_xlen == 32
    bltz t1, 3b
    lw t1, (TIMES_LONGEST + 4)(t3)
    bnez t1, 3b
#endif
    STORE t0, TIMES_LONGEST(t3)
    j 3b

    carry_otherwise .Lexit_self, TIMES_SELF, t3, a5
    carry_otherwise .Lexit_total, TIMES_TOTAL, t3, t0
    clock_otherwise .Lexit_slow, fwprof_timed_exit
end __cyg_profile_func_exit

#endif
