/* SuperH, up to SH-4. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"
#include "cpu/elf_machines.h"

enum {
    SP = 15,
    PC = 16,
    PR = 17,
    PRESERVED = 0x7f00, /* r8 to r14 */
};

static const struct cpu_register registers[] = {
    {"r0", 0, 0},    {"r1", 1, 4},    {"r2", 2, 8},    {"r3", 3, 12},   {"r4", 4, 16},
    {"r5", 5, 20},   {"r6", 6, 24},   {"r7", 7, 28},   {"r8", 8, 32},   {"r9", 9, 36},
    {"r10", 10, 40}, {"r11", 11, 44}, {"r12", 12, 48}, {"r13", 13, 52}, {"r14", 14, 56},
    {"r15", 15, 60}, {"pc", 16, 64},  {"pr", 17, 68},
};

static const char *const tool_prefixes[] = {"sh-elf-", "sh4-linux-gnu-", NULL};

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x001b, 0xffff, 2, true},               /* sleep */
    {0x400e, 0xf0ff, 2, false, UNMASKS_ALL}, /* ldc to SR */
    {0},
};

/* An instruction's four digits, as the manual lays them out: group, Rn, Rm, function. */
struct digits {
    uint32_t half;
    unsigned n;
    unsigned m;
    unsigned function;
};

static void push(struct instruction *result, uint64_t slots, unsigned base, int64_t size)
{
    instruction_transfer(result, false, slots, base, -size);
    instruction_add(result, base, (int)base, -size);
}

static void pop(struct instruction *result, uint64_t slots, unsigned base, int64_t size)
{
    instruction_transfer(result, true, slots, base, 0);
    if (slots != slot_bit(base))
        instruction_add(result, base, (int)base, size);
}

static void decode_group_0(struct digits at, struct instruction *result)
{
    unsigned low = bits(at.half, 0, 8);
    result->delay_slot = at.half == 0x000b || at.half == 0x002b || low == 0x03 || low == 0x23;
    if (at.half == 0x000b) /* rts */
        instruction_jump_register(result, PR);
    else if (at.half == 0x002b) /* rte */
        result->flow = FLOW_TRAP_RETURN;
    else if (low == 0x03) /* bsrf */
        result->flow = FLOW_CALL_REGISTER;
    else if (low == 0x23 || !at.half) /* braf */
        result->flow = FLOW_UNKNOWN;
    else if (low == 0x2a) /* sts pr */
        instruction_add(result, at.n, PR, 0);
    else if (at.function == 2 || at.function == 10 || at.function >= 12 || low == 0x29)
        result->clobbers = slot_bit(at.n);
}

static void decode_group_2(struct digits at, struct instruction *result)
{
    if (at.function == 2)
        instruction_transfer(result, false, slot_bit(at.m), at.n, 0);
    else if (at.function >= 4 && at.function <= 6)
        push(result, at.function == 6 ? slot_bit(at.m) : 0, at.n, 1 << (at.function - 4));
    else if ((at.function >= 9 && at.function <= 11) || at.function == 13)
        result->clobbers = slot_bit(at.n);
}

static void decode_group_3(struct digits at, struct instruction *result)
{
    if (at.function == 8 || at.function == 12)
        instruction_add_registers(result, at.n, at.n, at.m, at.function == 8);
    else if (at.function == 4 || (at.function >= 10 && at.function != 13))
        result->clobbers = slot_bit(at.n);
}

static void decode_group_4(struct digits at, struct instruction *result)
{
    unsigned low = bits(at.half, 0, 8);
    bool only_reads =
        low == 0x11 || low == 0x15 || at.function == 10 || at.function == 11 || at.function == 14;
    result->delay_slot = low == 0x0b || low == 0x2b;
    if (low == 0x0b) /* jsr */
        result->flow = FLOW_CALL_REGISTER;
    else if (low == 0x2b) /* jmp */
        instruction_jump_register(result, at.n);
    else if (low == 0x2a) /* lds to pr */
        instruction_add(result, PR, (int)at.n, 0);
    else if (at.function == 2 || at.function == 3) /* sts.l, stc.l */
        push(result, low == 0x22 ? slot_bit(PR) : 0, at.n, 4);
    else if (at.function == 6 || at.function == 7) /* lds.l, ldc.l */
        pop(result, low == 0x26 ? slot_bit(PR) : 0, at.n, 4);
    else if (!only_reads)
        result->clobbers = slot_bit(at.n);
}

static void decode_group_6(struct digits at, struct instruction *result)
{
    if (at.function == 2)
        instruction_transfer(result, true, slot_bit(at.n), at.m, 0);
    else if (at.function == 3)
        instruction_add(result, at.n, (int)at.m, 0);
    else if (at.function >= 4 && at.function <= 6)
        pop(result, at.function == 6 ? slot_bit(at.n) : 0, at.m, 1 << (at.function - 4));
    if (at.function != 2 && at.function != 3 && at.function != 6)
        result->clobbers = slot_bit(at.n);
}

static void decode_group_8(struct digits at, uint64_t pc, struct instruction *result)
{
    if (at.n > 8 && at.n % 2) { /* bt, bf, and their delayed forms */
        instruction_go(result, FLOW_JUMP, pc, sign_extend(at.half << 1, 9));
        result->conditional = true;
        result->delay_slot = at.n > 12;
    } else if (at.n == 4 || at.n == 5) {
        result->clobbers = slot_bit(0);
    }
}

static void load_literal(struct instruction *result, struct digits at, uint64_t pc, unsigned size)
{
    instruction_add(result, at.n, CPU_NONE, 0);
    result->literal_size = size;
    result->literal = pc - pc % size + size * bits(at.half, 0, 8);
}

static void decode(const uint8_t *code, uint64_t address, bool big_endian,
                   struct instruction *result)
{
    uint32_t half = (uint32_t)bytes_load(code, 2, big_endian);
    struct digits at = {half, bits(half, 8, 4), bits(half, 4, 4), bits(half, 0, 4)};
    unsigned group = half >> 12;
    uint64_t pc = address + 4;
    result->size = 2;
    switch (group) {
    case 0x0:
        decode_group_0(at, result);
        break;
    case 0x1:
        instruction_transfer(result, false, slot_bit(at.m), at.n, 4 * (int64_t)at.function);
        break;
    case 0x2:
        decode_group_2(at, result);
        break;
    case 0x3:
        decode_group_3(at, result);
        break;
    case 0x4:
        decode_group_4(at, result);
        break;
    case 0x5:
        instruction_transfer(result, true, slot_bit(at.n), at.m, 4 * (int64_t)at.function);
        break;
    case 0x6:
        decode_group_6(at, result);
        break;
    case 0x7:
    case 0xe:
        instruction_add(result, at.n, group == 0x7 ? (int)at.n : CPU_NONE, sign_extend(half, 8));
        break;
    case 0x8:
        decode_group_8(at, pc, result);
        break;
    case 0x9:
    case 0xd:
        load_literal(result, at, pc, group == 0x9 ? 2 : 4);
        break;
    case 0xa:
    case 0xb:
        instruction_go(result, group == 0xa ? FLOW_JUMP : FLOW_CALL, pc,
                       sign_extend(half << 1, 13));
        result->delay_slot = true;
        break;
    case 0xc:
        result->clobbers = slot_bit(0);
        break;
    default: /* Floating point, taken to be in single precision. */
        if (at.function == 9)
            pop(result, 0, at.m, 4);
        else if (at.function == 11)
            push(result, 0, at.n, 4);
    }
}

static const struct instruction_set instructions = {2, sleep_patterns, decode};

const struct cpu cpu_sh4 = {
    .name = "sh4",
    .elf_machine = EM_SH,
    .address_size = 4,
    .registers = registers,
    .register_count = ARRAY_COUNT(registers),
    .general_count = 16,
    .pc = PC,
    .sp = SP,
    .link = PR,
    .status = CPU_NONE,
    .preserved = PRESERVED,
    .code_mask = UINT32_MAX,
    .instructions = &instructions,
    .tool_prefixes = tool_prefixes,
    .qemu = {"qemu-system-sh4", "qemu-system-sh4eb"},
};
