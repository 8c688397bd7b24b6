/*
 * What one instruction does to the flow of control and to the stack frame: as much as it takes to
 * unwind where the unwind tables are missing or silent. Registers are slots, as in cpu/cpu.h.
 */
#ifndef CPU_INSTRUCTION_H
#define CPU_INSTRUCTION_H

#include "cpu/cpu.h"

enum {
    INSTRUCTION_MAX_SIZE = 10
};

enum flow {
    FLOW_NEXT,
    FLOW_CALL,          /* To `target`. */
    FLOW_CALL_REGISTER, /* To an address worked out at run time. */
    FLOW_JUMP,          /* To `target`. */
    FLOW_JUMP_REGISTER, /* To the value of slot `via` after the effects below; so, most returns. */
    FLOW_TRAP_RETURN,   /* From an interrupt, where that takes an instruction of its own. */
    FLOW_UNKNOWN,       /* A jump through a table, or no instruction. */
};

/* Every effect reads the registers as they were before the instruction. */
struct instruction {
    unsigned size;   /* 0 where the decoder cannot tell. */
    bool in_odd_set; /* It is of the row's `odd_instructions`. */
    enum flow flow;
    uint64_t target;
    unsigned via;
    bool conditional;     /* May do nothing at all. */
    bool delay_slot;      /* The next instruction runs before the jump or call. */
    unsigned guards_next; /* Makes that many following instructions conditional. */

    /* Whole registers moved to or from rising addresses at `base` + `offset`, lowest slot first. */
    uint64_t stores;
    uint64_t loads;
    unsigned base;
    int64_t offset;
    uint64_t points_there; /* The slots that get that address, as a frame pointer does. */

    /* `sum` = `left` + `right` + `constant`. Either operand may be CPU_NONE. */
    bool adds;
    unsigned sum;
    int left;
    int right;
    bool subtracts_right;
    int64_t constant;
    /* In place of `constant`: the signed number of `literal_size` bytes at `literal` in the code.
     */
    unsigned literal_size;
    uint64_t literal;

    uint64_t clobbers; /* The slots that get any other new value. */
};

static inline uint64_t slot_bit(unsigned slot)
{
    return UINT64_C(1) << slot;
}

/* `count` bits from bit `low` up. */
static inline uint32_t bits(uint32_t word, unsigned low, unsigned count)
{
    return word >> low & ((UINT32_C(1) << count) - 1);
}

static inline int64_t sign_extend(uint32_t value, unsigned width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return (((int64_t)value & (2 * sign - 1)) ^ sign) - sign;
}

static inline unsigned count_slots(uint64_t slots)
{
    unsigned count = 0;
    for (; slots; slots &= slots - 1)
        count++;
    return count;
}

/* The slots that it may change. */
static inline uint64_t instruction_writes(const struct instruction *instruction)
{
    return instruction->loads | instruction->clobbers | instruction->points_there |
           (instruction->adds ? slot_bit(instruction->sum) : 0);
}

/* `guarded` counts the instructions that an earlier one, Thumb's IT, still makes conditional. */
static inline void instruction_apply_guard(struct instruction *instruction, unsigned *guarded)
{
    instruction->conditional |= *guarded > 0;
    *guarded = instruction->guards_next ? instruction->guards_next : *guarded - (*guarded > 0);
}

static inline void instruction_add(struct instruction *result, unsigned sum, int left,
                                   int64_t constant)
{
    result->adds = true;
    result->sum = sum;
    result->left = left;
    result->right = CPU_NONE;
    result->constant = constant;
}

static inline void instruction_add_registers(struct instruction *result, unsigned sum,
                                             unsigned left, unsigned right, bool subtract)
{
    instruction_add(result, sum, (int)left, 0);
    result->right = (int)right;
    result->subtracts_right = subtract;
}

static inline void instruction_transfer(struct instruction *result, bool load, uint64_t slots,
                                        unsigned base, int64_t offset)
{
    *(load ? &result->loads : &result->stores) = slots;
    result->base = base;
    result->offset = offset;
}

static inline void instruction_go(struct instruction *result, enum flow flow, uint64_t from,
                                  int64_t distance)
{
    result->flow = flow;
    result->target = from + (uint64_t)distance;
}

static inline void instruction_jump_register(struct instruction *result, unsigned via)
{
    result->flow = FLOW_JUMP_REGISTER;
    result->via = via;
}

#endif
