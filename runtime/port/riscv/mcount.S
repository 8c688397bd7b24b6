/*
 * The hooks that count calls: the fast path of fwprof_count_call in core/calls.c, which gets all
 * else. To the compiler, each is an ordinary call after the prologue.
 */
#include "hook_macros.inc"

/*
 * Counts the pair and returns, or goes on after itself with its arguments intact.
 * a2: the table; a3: the hash; a4: slots; a5: a slot's size; a6: the earlier mask; a7: probes left;
 * t1: the slot.
 */
.macro count site, callee
    find_root a2
    load_root a3, 0, a2
    li a4, FWPROF_GATE_COUNT
    bne a3, a4, 5f
    load_root a4, ROOT_MULTIPLIER, a2
    hash_pair a3, \site, \callee, a4
    load_root a4, ROOT_SLOTS, a2
    load_root a2, ROOT_TABLE, a2
    li a5, ARC_SIZE
    csrrci a6, mstatus, MSTATUS_MIE
    try_slot \site, \callee, 2f
2:  li a7, MAX_PROBES
3:  beqz t2, 4f
    addi a7, a7, -1
    beqz a7, 4f
    mul a3, a3, a4
    try_slot \site, \callee, 3b
4:  csrw mstatus, a6
    j 6f
5:  bnez a3, 6f
    ret
6:
.endm

/* Goes to `otherwise` with t2 zero where the slot is empty or its count is full. */
.macro try_slot site, callee, otherwise
    mulhu t1, a3, a4
    mul t1, t1, a5
    add t1, t1, a2
    LOAD t2, ARC_CALLER(t1)
    bne t2, \site, \otherwise
    LOAD t2, ARC_CALLEE(t1)
    bne t2, \callee, \otherwise
    LOAD t2, ARC_COUNT(t1)
    addi t2, t2, 1
    beqz t2, \otherwise
    STORE t2, ARC_COUNT(t1)
    csrw mstatus, a6
    ret
.endm

/* a0: the call site. */
hook _mcount
#ifdef FWPROF_PORT_HOOKS
    count a0, ra
#endif
    mv a1, ra
    tail fwprof_count_call
end _mcount

#if defined FWPROF_PORT_HOOKS && !defined FWPROF_TIMED

/* a0: the callee; a1: the call site. */
hook __cyg_profile_func_enter
    count a1, a0
    mv a2, a0
    mv a0, a1
    mv a1, a2
    tail fwprof_count_call
end __cyg_profile_func_enter

hook __cyg_profile_func_exit
    ret
end __cyg_profile_func_exit

#endif
