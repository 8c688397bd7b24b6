/* Thumb and Thumb-2. */
#include "cpu/arm.h"

#include "base/cursor.h"

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0xbf20, 0xffef, 2, true},                               /* wfe, wfi */
    {0xf3af8002, 0xfffffffe, 4, true},                       /* wfe.w, wfi.w */
    {0xb660, 0xfff8, 2, false, UNMASKS_ALL},                 /* cpsie */
    {0xbf00, 0xffff, 2, false},                              /* nop */
    {0x46c0, 0xffff, 2, false},                              /* mov r8, r8 */
    {0xf3bf8f40, 0xffffffc0, 4, false},                      /* dsb, dmb, isb */
    {0xf3808811, 0xfff0ffff, 4, false, UNMASKS_BY_PRIORITY}, /* msr to BASEPRI */
    {0xf3808812, 0xfff0ffff, 4, false},                      /* msr to BASEPRI_MAX */
    {0xf3808810, 0xfff0ffff, 4, false, UNMASKS_ALL},         /* msr to PRIMASK */
    {0xf3808813, 0xfff0ffff, 4, false, UNMASKS_ALL},         /* msr to FAULTMASK */
    {0xf3808100, 0xfff0f1ff, 4, false, UNMASKS_ALL},         /* msr to CPSR's control field */
    {0},
};

static void decode_narrow_arithmetic(uint32_t half, struct instruction *result)
{
    unsigned low = bits(half, 0, 3);
    unsigned high = bits(half, 8, 3);
    int64_t byte = bits(half, 0, 8);
    int64_t tiny = bits(half, 6, 3);
    bool compares =
        (half & 0xf800) == 0x2800 || (half & 0xffc0) == 0x4200 || (half & 0xff80) == 0x4280;
    if ((half & 0xffc0) == 0)
        instruction_add(result, low, (int)bits(half, 3, 3), 0);
    else if ((half & 0xfc00) == 0x1c00)
        instruction_add(result, low, (int)bits(half, 3, 3), bits(half, 9, 1) ? -tiny : tiny);
    else if ((half & 0xf800) == 0x2000)
        instruction_add(result, high, CPU_NONE, byte);
    else if ((half & 0xf000) == 0x3000)
        instruction_add(result, high, (int)high, bits(half, 11, 1) ? -byte : byte);
    else if (!compares)
        result->clobbers = slot_bit(low);
}

static void decode_high_registers(uint32_t half, struct instruction *result)
{
    unsigned to = bits(half, 7, 1) << 3 | bits(half, 0, 3);
    unsigned from = bits(half, 3, 4);
    if ((half & 0xff00) == 0x4400)
        instruction_add_registers(result, to, to, from, false);
    else if ((half & 0xff00) == 0x4600)
        instruction_add(result, to, (int)from, 0);
    else if ((half & 0xff80) == 0x4700)
        instruction_jump_register(result, from);
    else if ((half & 0xff80) == 0x4780)
        result->flow = FLOW_CALL_REGISTER;
}

static void decode_miscellaneous(uint32_t half, uint64_t pc, struct instruction *result)
{
    int64_t adjustment = 4 * (int64_t)bits(half, 0, 7);
    uint64_t list = bits(half, 0, 8);
    uint64_t extra = bits(half, 8, 1);
    if ((half & 0xff00) == 0xb000) {
        instruction_add(result, ARM_SP, ARM_SP, bits(half, 7, 1) ? -adjustment : adjustment);
    } else if ((half & 0xf500) == 0xb100) {
        instruction_go(result, FLOW_JUMP, pc, bits(half, 9, 1) << 6 | bits(half, 3, 5) << 1);
        result->conditional = true;
    } else if ((half & 0xfe00) == 0xb400) {
        arm_multiple(result, false, list | extra << ARM_LR, ARM_SP, false, true, true);
    } else if ((half & 0xfe00) == 0xbc00) {
        arm_multiple(result, true, list | extra << ARM_PC, ARM_SP, true, false, true);
    } else if ((half & 0xf700) == 0xb200) {
        result->clobbers = slot_bit(bits(half, 0, 3));
    } else if ((half & 0xff00) == 0xbf00) {
        for (uint32_t mask = bits(half, 0, 4); mask; mask = bits(mask << 1, 0, 4))
            result->guards_next++;
    }
}

static void decode_narrow_branch(uint32_t half, uint64_t pc, struct instruction *result)
{
    if ((half & 0xf800) == 0xe000) {
        instruction_go(result, FLOW_JUMP, pc, sign_extend(half << 1, 12));
    } else if ((half & 0xff00) == 0xde00) {
        result->flow = FLOW_UNKNOWN;
    } else if ((half & 0xff00) != 0xdf00) {
        instruction_go(result, FLOW_JUMP, pc, sign_extend(half << 1, 9));
        result->conditional = true;
    }
}

static void load_literal(struct instruction *result, unsigned to, uint64_t pc, int64_t offset)
{
    instruction_add(result, to, CPU_NONE, 0);
    result->literal_size = 4;
    result->literal = (pc & ~UINT64_C(3)) + (uint64_t)offset;
}

static void decode_narrow(uint32_t half, uint64_t pc, struct instruction *result)
{
    bool load = bits(half, 11, 1);
    uint64_t low = slot_bit(bits(half, 0, 3));
    unsigned high = bits(half, 8, 3);
    int64_t words = 4 * (int64_t)bits(half, 0, 8);
    if (half < 0x4400)
        decode_narrow_arithmetic(half, result);
    else if (half < 0x4800)
        decode_high_registers(half, result);
    else if (half < 0x5000)
        load_literal(result, high, pc, words);
    else if (half < 0x6000)
        result->clobbers = half >= 0x5600 ? low : 0;
    else if (half < 0x7000)
        instruction_transfer(result, load, low, bits(half, 3, 3), 4 * (int64_t)bits(half, 6, 5));
    else if (half < 0x9000)
        result->clobbers = load ? low : 0;
    else if (half < 0xa000)
        instruction_transfer(result, load, slot_bit(high), ARM_SP, words);
    else if (half < 0xb000)
        instruction_add(result, high, load ? ARM_SP : ARM_PC, words);
    else if (half < 0xc000)
        decode_miscellaneous(half, pc, result);
    else if (half < 0xd000)
        arm_multiple(result, load, bits(half, 0, 8), high, true, false,
                     !(load && bits(half, high, 1)));
    else
        decode_narrow_branch(half, pc, result);
}

/* The fields that most 32-bit instructions have in the same places. */
struct wide {
    uint32_t first;
    uint32_t second;
    uint64_t pc;
    unsigned base;
    unsigned data;
    unsigned to;
    bool load;
    bool updates;
    bool up;
};

static void decode_multiple_or_dual(const struct wide *wide, struct instruction *result)
{
    bool before = bits(wide->first, 8, 1);
    if (!bits(wide->first, 6, 1)) {
        if (before != wide->up)
            arm_multiple(result, wide->load, wide->second, wide->base, wide->up, before,
                         wide->updates);
        else if (wide->load)
            result->flow = FLOW_TRAP_RETURN;
    } else if (before || wide->updates) {
        int64_t offset = 4 * (int64_t)bits(wide->second, 0, 8);
        uint64_t pair = slot_bit(wide->data) | slot_bit(wide->to);
        bool in_order = wide->data < wide->to;
        arm_indexed(result, wide->load, in_order ? pair : 0, wide->base,
                    wide->up ? offset : -offset, before, wide->updates);
        result->clobbers = wide->load && !in_order ? pair : 0;
    } else if ((wide->first & 0xfff0) == 0xe8d0 && (wide->second & 0xffe0) == 0xf000) {
        result->flow = FLOW_UNKNOWN;
    } else {
        unsigned status = wide->up ? bits(wide->second, 0, 4) : wide->to;
        result->clobbers = slot_bit(wide->load ? wide->data : status) & ~slot_bit(ARM_PC);
    }
}

static uint32_t expand_immediate(uint32_t field)
{
    static const uint32_t repeats[] = {1, 0x00010001, 0x01000100, 0x01010101};
    if (field < 0x400)
        return bits(field, 0, 8) * repeats[field >> 8];
    return (0x80 | bits(field, 0, 7)) << (32 - (field >> 7));
}

static void decode_wide_arithmetic(const struct wide *wide, struct instruction *result)
{
    enum {
        PLAIN_ADD = 0,
        OR = 2,
        PLAIN_SUBTRACT = 5,
        ADD = 8,
        SUBTRACT = 13
    };
    unsigned operation = bits(wide->first, 5, 4);
    uint32_t field =
        bits(wide->first, 10, 1) << 11 | bits(wide->second, 12, 3) << 8 | bits(wide->second, 0, 8);
    bool registers = wide->first < 0xf000;
    bool unshifted = registers && !(wide->second & 0x70f0);
    bool plain = !registers && bits(wide->first, 9, 1);
    bool sums = plain ? operation == PLAIN_ADD || operation == PLAIN_SUBTRACT
                      : operation == ADD || operation == SUBTRACT;
    bool subtracts = operation == (plain ? PLAIN_SUBTRACT : SUBTRACT);
    int64_t constant = plain ? field : sign_extend(expand_immediate(field), 32);

    if (wide->to == ARM_PC)
        return;
    if (unshifted && operation == OR && wide->base == ARM_PC)
        instruction_add(result, wide->to, (int)bits(wide->second, 0, 4), 0);
    else if (unshifted && sums)
        instruction_add_registers(result, wide->to, wide->base, bits(wide->second, 0, 4),
                                  subtracts);
    else if (!registers && sums)
        instruction_add(result, wide->to, (int)wide->base, subtracts ? -constant : constant);
    else
        result->clobbers = slot_bit(wide->to);
}

static void decode_wide_branch(const struct wide *wide, struct instruction *result)
{
    uint32_t sign = bits(wide->first, 10, 1);
    uint32_t j1 = bits(wide->second, 13, 1);
    uint32_t j2 = bits(wide->second, 11, 1);
    uint32_t low = bits(wide->second, 0, 11) << 1;
    bool links = bits(wide->second, 14, 1);
    bool stays_thumb = bits(wide->second, 12, 1);
    if (links || stays_thumb) {
        uint32_t high =
            sign << 12 | (j1 ^ sign ^ 1) << 11 | (j2 ^ sign ^ 1) << 10 | bits(wide->first, 0, 10);
        instruction_go(result, links ? FLOW_CALL : FLOW_JUMP,
                       stays_thumb ? wide->pc : wide->pc & ~UINT64_C(3),
                       sign_extend(high << 12 | low, 25));
    } else if (bits(wide->first, 7, 3) != 7) {
        uint32_t high = sign << 8 | j2 << 7 | j1 << 6 | bits(wide->first, 0, 6);
        instruction_go(result, FLOW_JUMP, wide->pc, sign_extend(high << 12 | low, 21));
        result->conditional = true;
    } else if (wide->first == 0xf3de) {
        result->flow = FLOW_TRAP_RETURN;
    } else if ((wide->first & 0xfff0) == 0xf7f0) {
        result->flow = FLOW_UNKNOWN;
    } else if ((wide->first & 0xffe0) == 0xf3e0) {
        result->clobbers = slot_bit(wide->to);
    } else if ((wide->first & 0xfff0) == 0xf380 && wide->second == 0x8808) {
        result->clobbers = slot_bit(ARM_SP); /* msr msp */
    }
}

static void decode_single(const struct wide *wide, struct instruction *result)
{
    bool word = bits(wide->first, 5, 2) == 2;
    uint64_t data = slot_bit(wide->data);
    int64_t large = bits(wide->second, 0, 12);
    int64_t small = bits(wide->second, 0, 8);
    if (!wide->load && bits(wide->first, 8, 1))
        return; /* Advanced SIMD. */
    if (wide->base == ARM_PC && word)
        load_literal(result, wide->data, wide->pc, wide->up ? large : -large);
    else if (wide->up || wide->base == ARM_PC)
        arm_indexed(result, wide->load, word ? data : 0, wide->base, large, true, false);
    else if (bits(wide->second, 11, 1))
        arm_indexed(result, wide->load, word ? data : 0, wide->base,
                    bits(wide->second, 9, 1) ? small : -small, bits(wide->second, 10, 1),
                    bits(wide->second, 8, 1));
    else if (wide->load && word)
        result->clobbers = data;
    if (wide->load && !word)
        result->clobbers = data & ~slot_bit(ARM_PC);
}

static void decode_wide(uint32_t first, uint32_t second, uint64_t pc, struct instruction *result)
{
    struct wide wide = {
        .first = first,
        .second = second,
        .pc = pc,
        .base = bits(first, 0, 4),
        .data = bits(second, 12, 4),
        .to = bits(second, 8, 4),
        .load = bits(first, 4, 1),
        .updates = bits(first, 5, 1),
        .up = bits(first, 7, 1),
    };
    if ((first & 0xec00) == 0xec00)
        arm_coprocessor(result, first << 16 | second);
    else if (first < 0xea00)
        decode_multiple_or_dual(&wide, result);
    else if (first < 0xf000 || (first < 0xf800 && !bits(second, 15, 1)))
        decode_wide_arithmetic(&wide, result);
    else if (first < 0xf800)
        decode_wide_branch(&wide, result);
    else if (first < 0xfa00)
        decode_single(&wide, result);
    else
        result->clobbers =
            (slot_bit(wide.to) | (first >= 0xfb80 ? slot_bit(wide.data) : 0)) & ~slot_bit(ARM_PC);
}

static void decode(const uint8_t *code, uint64_t address, bool big_endian,
                   struct instruction *result)
{
    uint32_t first = (uint32_t)bytes_load(code, 2, big_endian);
    result->size = first >= 0xe800 ? 4 : 2;
    if (result->size == 4)
        decode_wide(first, (uint32_t)bytes_load(code + 2, 2, big_endian), address + 4, result);
    else
        decode_narrow(first, address + 4, result);
    arm_note_jumps(result);
}

const struct instruction_set thumb_instructions = {2, sleep_patterns, decode};
