/* Blackfin. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"
#include "cpu/elf_machines.h"

enum {
    P0 = 8,
    SP = 14,
    FP = 15,
    PC = 16,
    RETS = 17,
    PRESERVED = 0xb8f0, /* R4 to R7, P3 to P5, FP */
};

static const struct cpu_register registers[] = {
    {"r0", 0, 0},   {"r1", 1, 4},    {"r2", 2, 8},      {"r3", 3, 12},  {"r4", 4, 16},
    {"r5", 5, 20},  {"r6", 6, 24},   {"r7", 7, 28},     {"p0", 8, 32},  {"p1", 9, 36},
    {"p2", 10, 40}, {"p3", 11, 44},  {"p4", 12, 48},    {"p5", 13, 52}, {"sp", 14, 56},
    {"fp", 15, 60}, {"pc", 53, 212}, {"rets", 35, 140},
};

static const char *const tool_prefixes[] = {"bfin-elf-", "bfin-uclinux-", NULL};

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x0020, 0xffff, 2, true},               /* IDLE */
    {0x0024, 0xffff, 2, false},              /* SSYNC */
    {0x0040, 0xfff8, 2, false, UNMASKS_ALL}, /* STI */
    {0},
};

/* The slot of a register, given as the manual's group and number; CPU_NONE if it has none. */
static int slot_of(unsigned group, unsigned number)
{
    if (group <= 1)
        return (int)(8 * group + number);
    return group == 4 && number == 7 ? RETS : CPU_NONE;
}

static uint64_t bit_of(int slot)
{
    return slot == CPU_NONE ? 0 : slot_bit((unsigned)slot);
}

static void decode_control(uint32_t half, struct instruction *result)
{
    unsigned kind = bits(half, 4, 4);
    if (half == 0x0010)
        instruction_jump_register(result, RETS);
    else if (half > 0x0010 && half <= 0x0014)
        result->flow = FLOW_TRAP_RETURN;
    else if (kind == 5)
        instruction_jump_register(result, P0 + bits(half, 0, 3));
    else if (kind == 6 || kind == 7)
        result->flow = FLOW_CALL_REGISTER;
    else if (kind == 8)
        result->flow = FLOW_UNKNOWN;
}

static void decode_push_or_pop(uint32_t half, struct instruction *result)
{
    bool pushes = bits(half, 6, 1);
    uint64_t slots = bit_of(slot_of(bits(half, 3, 3), bits(half, 0, 3)));
    int64_t size = 4;
    if (half < 0x0400) {
        instruction_transfer(result, !pushes, slots, SP, pushes ? -4 : 0);
    } else {
        /* Several registers go in falling order, which a transfer cannot describe. */
        uint64_t data = bits(half, 8, 1) ? slot_bit(P0) - slot_bit(bits(half, 3, 3)) : 0;
        uint64_t pointers = bits(half, 7, 1) ? slot_bit(SP) - slot_bit(P0 + bits(half, 0, 3)) : 0;
        size *= count_slots(data | pointers);
        result->clobbers = pushes ? 0 : data | pointers;
    }
    instruction_add(result, SP, SP, pushes ? -size : size);
}

static void decode_narrow(uint32_t half, uint64_t address, struct instruction *result)
{
    if (half < 0x0100) {
        decode_control(half, result);
    } else if ((half & 0xff80) == 0x0100 || (half & 0xfe00) == 0x0400) {
        decode_push_or_pop(half, result);
    } else if ((half & 0xf000) == 0x1000) {
        instruction_go(result, FLOW_JUMP, address, sign_extend(half << 1, 11));
        result->conditional = true;
    } else if ((half & 0xf000) == 0x2000) {
        instruction_go(result, FLOW_JUMP, address, sign_extend(half << 1, 13));
    } else if ((half & 0xf000) == 0x3000) {
        int to = slot_of(bits(half, 9, 3), bits(half, 3, 3));
        int from = slot_of(bits(half, 6, 3), bits(half, 0, 3));
        if (to != CPU_NONE && from != CPU_NONE)
            instruction_add(result, (unsigned)to, from, 0);
        else
            result->clobbers = bit_of(to);
    } else if ((half & 0xfc00) == 0x6c00) {
        unsigned slot = P0 + bits(half, 0, 3);
        instruction_add(result, slot, (int)slot, sign_extend(half >> 3, 7));
    } else if ((half & 0xfc00) == 0x4400) {
        result->clobbers = slot_bit(P0 + bits(half, 0, 3));
    } else if ((half & 0xf800) == 0x5800 && bits(half, 9, 2)) {
        result->clobbers = slot_bit(P0 + bits(half, 6, 3));
    }
}

static void decode_wide(uint32_t word, uint64_t address, struct instruction *result)
{
    uint64_t linkage = slot_bit(FP) | slot_bit(RETS);
    if ((word & 0xfe000000) == 0xe2000000) {
        instruction_go(result, bits(word, 24, 1) ? FLOW_CALL : FLOW_JUMP, address,
                       sign_extend(word << 1, 25));
    } else if (word >> 16 == 0xe800) { /* LINK */
        instruction_transfer(result, false, linkage, SP, -8);
        instruction_add(result, SP, SP, -8 - 4 * (int64_t)bits(word, 0, 16));
        result->points_there = slot_bit(FP);
    } else if (word >> 16 == 0xe801) { /* UNLINK */
        instruction_transfer(result, true, linkage, FP, 0);
        instruction_add(result, SP, FP, 8);
    }
}

static void decode(const uint8_t *code, uint64_t address, bool big_endian,
                   struct instruction *result)
{
    uint32_t half = (uint32_t)bytes_load(code, 2, big_endian);
    if (half < 0xc000) {
        result->size = 2;
        decode_narrow(half, address, result);
    } else {
        result->size = (half & 0xf800) == 0xc800 ? 8 : 4; /* Three issued together. */
        decode_wide(half << 16 | (uint32_t)bytes_load(code + 2, 2, big_endian), address, result);
    }
}

static const struct instruction_set instructions = {2, sleep_patterns, decode};

const struct cpu cpu_blackfin = {
    .name = "blackfin",
    .elf_machine = EM_BLACKFIN,
    .address_size = 4,
    .registers = registers,
    .register_count = ARRAY_COUNT(registers),
    .general_count = 16,
    .pc = PC,
    .sp = SP,
    .link = RETS,
    .status = CPU_NONE,
    .preserved = PRESERVED,
    .code_mask = UINT32_MAX,
    .instructions = &instructions,
    .symbol_prefix = '_',
    .tool_prefixes = tool_prefixes,
};
