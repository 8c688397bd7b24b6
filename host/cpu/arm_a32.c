/* Arm's 32-bit instructions. */
#include "cpu/arm.h"

#include "base/cursor.h"

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x0320f002, 0x0ffffffe, 4, true},               /* wfe, wfi */
    {0x0e070f90, 0x0fff0fff, 4, true},               /* mcr p15, 0, rN, c7, c0, 4 */
    {0xf1080000, 0xfffffe3f, 4, false, UNMASKS_ALL}, /* cpsie */
    {0xf57ff040, 0xffffffc0, 4, false},              /* dsb, dmb, isb */
    {0xe120f000, 0xfff0fff0, 4, false, UNMASKS_ALL}, /* msr cpsr */
    {0xe321f000, 0xfff1f000, 4, false, UNMASKS_ALL}, /* msr cpsr_c, #n */
    {0},
};

enum {
    ALWAYS = 14,
    UNCONDITIONAL = 15,
};

static void decode_arithmetic(uint32_t word, struct instruction *result)
{
    enum {
        SUBTRACT = 2,
        ADD = 4,
        FIRST_TEST = 8,
        LAST_TEST = 11,
        MOVE = 13
    };
    unsigned operation = bits(word, 21, 4);
    unsigned to = bits(word, 12, 4);
    unsigned left = bits(word, 16, 4);
    bool immediate = bits(word, 25, 1);
    bool unshifted = !immediate && !bits(word, 4, 8);
    bool sums = operation == ADD || operation == SUBTRACT;
    uint64_t doubled = bits(word, 0, 8) * (UINT64_C(1) << 32 | 1);
    int64_t constant = sign_extend((uint32_t)(doubled >> 2 * bits(word, 8, 4)), 32);

    if (operation >= FIRST_TEST && operation <= LAST_TEST)
        return;
    if (to == ARM_PC && bits(word, 20, 1))
        result->flow = FLOW_TRAP_RETURN;
    else if (immediate && sums)
        instruction_add(result, to, (int)left, operation == ADD ? constant : -constant);
    else if (unshifted && sums)
        instruction_add_registers(result, to, left, bits(word, 0, 4), operation == SUBTRACT);
    else if (unshifted && operation == MOVE)
        instruction_add(result, to, (int)bits(word, 0, 4), 0);
    else
        result->clobbers = slot_bit(to);
}

static void decode_miscellaneous(uint32_t word, struct instruction *result)
{
    bool writes_status = (word & 0x0db0f000) == 0x0120f000;
    if ((word & 0x0ffffff0) == 0x012fff10)
        instruction_jump_register(result, bits(word, 0, 4));
    else if ((word & 0x0ffffff0) == 0x012fff30)
        result->flow = FLOW_CALL_REGISTER;
    else if ((word & 0x0fffffff) == 0x0160006e)
        result->flow = FLOW_TRAP_RETURN;
    else if ((word & 0x02000090) == 0x80) /* Multiplication of halves. */
        result->clobbers = slot_bit(bits(word, 16, 4));
    else if (!writes_status)
        result->clobbers = slot_bit(bits(word, 12, 4));
    result->clobbers &= ~slot_bit(ARM_PC);
}

static void decode_indexed(uint32_t word, bool load, uint64_t data, bool whole, int64_t offset,
                           bool immediate, struct instruction *result)
{
    unsigned base = bits(word, 16, 4);
    bool before = bits(word, 24, 1);
    bool updates = !before || bits(word, 21, 1);
    if (immediate)
        arm_indexed(result, load, whole ? data : 0, base, bits(word, 23, 1) ? offset : -offset,
                    before, updates);
    else if (updates)
        result->clobbers = slot_bit(base);
    if (load && !(whole && immediate))
        result->clobbers |= data;
}

static void decode_multiply_or_extra(uint32_t word, struct instruction *result)
{
    unsigned kind = bits(word, 5, 2);
    uint64_t data = slot_bit(bits(word, 12, 4));
    bool dual = !bits(word, 20, 1) && kind >= 2;
    if (kind)
        decode_indexed(word, dual ? kind == 2 : bits(word, 20, 1), dual ? data | data << 1 : data,
                       dual, bits(word, 8, 4) << 4 | bits(word, 0, 4), bits(word, 22, 1), result);
    else if (bits(word, 24, 1))
        result->clobbers = data;
    else
        result->clobbers = slot_bit(bits(word, 16, 4)) | (bits(word, 23, 1) ? data : 0);
    result->clobbers &= ~slot_bit(ARM_PC);
}

static void decode_media(uint32_t word, struct instruction *result)
{
    bool multiplies = bits(word, 23, 2) == 2;
    if ((word & 0x0ff000f0) == 0x07f000f0)
        result->flow = FLOW_UNKNOWN;
    else
        result->clobbers = slot_bit(bits(word, multiplies ? 16 : 12, 4)) & ~slot_bit(ARM_PC);
}

static void decode_multiple(uint32_t word, struct instruction *result)
{
    bool load = bits(word, 20, 1);
    arm_multiple(result, load, bits(word, 0, 16), bits(word, 16, 4), bits(word, 23, 1),
                 bits(word, 24, 1), bits(word, 21, 1));
    if (load && bits(word, 22, 1) && bits(word, ARM_PC, 1))
        result->flow = FLOW_TRAP_RETURN;
}

static void decode_unconditional(uint32_t word, uint64_t pc, struct instruction *result)
{
    if (bits(word, 25, 3) == 5)
        instruction_go(result, FLOW_CALL, pc, sign_extend(word << 2 | bits(word, 24, 1) << 1, 26));
    else if ((word & 0x0e500000) == 0x08100000)
        result->flow = FLOW_TRAP_RETURN;
}

static void decode(const uint8_t *code, uint64_t address, bool big_endian,
                   struct instruction *result)
{
    uint32_t word = (uint32_t)bytes_load(code, 4, big_endian);
    unsigned group = bits(word, 25, 3);
    result->size = 4;
    result->conditional = word >> 28 < ALWAYS;
    if (word >> 28 == UNCONDITIONAL)
        decode_unconditional(word, address + 8, result);
    else if ((word & 0x0e000090) == 0x90)
        decode_multiply_or_extra(word, result);
    else if ((word & 0x0d900000) == 0x01000000)
        decode_miscellaneous(word, result);
    else if (group <= 1)
        decode_arithmetic(word, result);
    else if (group == 3 && bits(word, 4, 1))
        decode_media(word, result);
    else if (group <= 3)
        decode_indexed(word, bits(word, 20, 1), slot_bit(bits(word, 12, 4)), !bits(word, 22, 1),
                       bits(word, 0, 12), group == 2, result);
    else if (group == 4)
        decode_multiple(word, result);
    else if (group == 5)
        instruction_go(result, bits(word, 24, 1) ? FLOW_CALL : FLOW_JUMP, address + 8,
                       sign_extend(word << 2, 26));
    else
        arm_coprocessor(result, word);
    arm_note_jumps(result);
}

/* Before ARMv5, a call through a register is `mov lr, pc` and a jump. */
static bool follows_link(const uint8_t *code, bool big_endian)
{
    return (bytes_load(code - 4, 4, big_endian) & 0x0fffffff) == 0x01a0e00f;
}

const struct instruction_set a32_instructions = {4, sleep_patterns, decode, follows_link};
