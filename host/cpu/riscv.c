/* RISC-V, 32-bit and 64-bit. */
#include "cpu/riscv.h"

#include "base/cursor.h"
#include "base/vector.h"
#include "cpu/elf_machines.h"
#include "cpu/instruction.h"

enum {
    PRESERVED = 0x0ffc0300, /* s0 to s11 */
};

#define REGISTERS(size)                                                                           \
    {"zero", 0, 0 * (size)}, {"ra", 1, 1 * (size)}, {"sp", 2, 2 * (size)}, {"gp", 3, 3 * (size)}, \
        {"tp", 4, 4 * (size)}, {"t0", 5, 5 * (size)}, {"t1", 6, 6 * (size)},                      \
        {"t2", 7, 7 * (size)}, {"fp", 8, 8 * (size)}, {"s1", 9, 9 * (size)},                      \
        {"a0", 10, 10 * (size)}, {"a1", 11, 11 * (size)}, {"a2", 12, 12 * (size)},                \
        {"a3", 13, 13 * (size)}, {"a4", 14, 14 * (size)}, {"a5", 15, 15 * (size)},                \
        {"a6", 16, 16 * (size)}, {"a7", 17, 17 * (size)}, {"s2", 18, 18 * (size)},                \
        {"s3", 19, 19 * (size)}, {"s4", 20, 20 * (size)}, {"s5", 21, 21 * (size)},                \
        {"s6", 22, 22 * (size)}, {"s7", 23, 23 * (size)}, {"s8", 24, 24 * (size)},                \
        {"s9", 25, 25 * (size)}, {"s10", 26, 26 * (size)}, {"s11", 27, 27 * (size)},              \
        {"t3", 28, 28 * (size)}, {"t4", 29, 29 * (size)}, {"t5", 30, 30 * (size)},                \
        {"t6", 31, 31 * (size)}, {"pc", 32, 32 * (size)}, {"mepc", CPU_NONE, CPU_NONE},           \
        {"mcause", CPU_NONE, CPU_NONE}, {"mscratch", CPU_NONE, CPU_NONE},

static const struct cpu_register registers_32[] = {REGISTERS(4)};
static const struct cpu_register registers_64[] = {REGISTERS(8)};

/* Those of -msave-restore. */
static const struct cpu_helper helpers[] = {
    {"riscv_save_", HELPER_SAVES, T0},
    {"riscv_restore_", HELPER_RESTORES},
    {0},
};

static const char *const tool_prefixes[] = {"riscv64-unknown-elf-",
                                            "riscv32-unknown-elf-",
                                            "riscv-none-elf-",
                                            "riscv32-esp-elf-",
                                            "riscv64-zephyr-elf-",
                                            "riscv64-linux-gnu-",
                                            NULL};

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x00731050, 0xffffffff, 4, true},               /* wfi, whose low half comes first */
    {0x20733000, 0x307ffff0, 4, false, UNMASKS_ALL}, /* csrs and csrsi on mstatus */
    {0x10733000, 0x707ffff0, 4, false, UNMASKS_ALL}, /* csrw mstatus */
    {0x20733040, 0x307ffff0, 4, false, UNMASKS_ALL}, /* csrs and csrsi on mie */
    {0},
};

static int operand(unsigned slot)
{
    return slot == ZERO ? CPU_NONE : (int)slot;
}

static void link_through(unsigned link, struct instruction *result)
{
    /* The helpers that are called through t0 save registers on the caller's stack. */
    result->clobbers = slot_bit(link) | (link == T0 ? slot_bit(SP) : 0);
}

static void decode_jump(uint32_t word, uint64_t address, struct instruction *result)
{
    unsigned link = bits(word, 7, 5);
    uint32_t distance = bits(word, 31, 1) << 20 | bits(word, 12, 8) << 12 |
                        bits(word, 20, 1) << 11 | bits(word, 21, 10) << 1;
    if (bits(word, 0, 7) == JAL)
        instruction_go(result, link ? FLOW_CALL : FLOW_JUMP, address, sign_extend(distance, 21));
    else if (link)
        result->flow = FLOW_CALL_REGISTER;
    else
        instruction_jump_register(result, bits(word, 15, 5));
    link_through(link, result);
}

static void decode_full(uint32_t word, uint64_t address, bool wide, struct instruction *result)
{
    unsigned opcode = bits(word, 0, 7);
    unsigned to = bits(word, 7, 5);
    unsigned function = bits(word, 12, 3);
    unsigned left = bits(word, 15, 5);
    unsigned right = bits(word, 20, 5);
    bool whole = function == (wide ? 3 : 2);
    bool floating = opcode == LOAD_FP || opcode == STORE_FP || (opcode >= MADD && opcode < OP_FP) ||
                    (opcode == OP_FP && (word & 0x90000000) != 0x80000000);
    if (opcode == LOAD && whole) {
        instruction_transfer(result, true, slot_bit(to), left, sign_extend(word >> 20, 12));
    } else if (opcode == STORE) {
        instruction_transfer(result, false, whole ? slot_bit(right) : 0, left,
                             sign_extend(word >> 25 << 5 | to, 12));
    } else if (opcode == OP_IMM && function == 0) {
        instruction_add(result, to, operand(left), sign_extend(word >> 20, 12));
    } else if (opcode == OP && function == 0 && !(word & 0xbe000000)) {
        instruction_add_registers(result, to, left, right, bits(word, 30, 1));
    } else if (opcode == LUI) {
        instruction_add(result, to, CPU_NONE, sign_extend(word & 0xfffff000, 32));
    } else if (opcode == BRANCH) {
        uint32_t distance = bits(word, 31, 1) << 12 | bits(word, 7, 1) << 11 |
                            bits(word, 25, 6) << 5 | bits(word, 8, 4) << 1;
        instruction_go(result, FLOW_JUMP, address, sign_extend(distance, 13));
        result->conditional = true;
    } else if (opcode == JAL || opcode == JALR) {
        decode_jump(word, address, result);
    } else if ((word & 0xcfffffff) == 0x00200073) {
        result->flow = FLOW_TRAP_RETURN;
    } else if (opcode != MISC_MEM && !floating) {
        result->clobbers = slot_bit(to);
    }
}

static void decode_quadrant_0(uint32_t half, bool wide, struct instruction *result)
{
    unsigned function = bits(half, 13, 3);
    unsigned data = 8 + bits(half, 2, 3);
    uint32_t offset =
        bits(half, 10, 3) << 3 |
        (wide ? bits(half, 5, 2) << 6 : bits(half, 5, 1) << 6 | bits(half, 6, 1) << 2);
    if (!half)
        result->flow = FLOW_UNKNOWN;
    else if (function == 0)
        instruction_add(result, data, SP,
                        bits(half, 7, 4) << 6 | bits(half, 11, 2) << 4 | bits(half, 5, 1) << 3 |
                            bits(half, 6, 1) << 2);
    else if (function % 4 == (wide ? 3 : 2))
        instruction_transfer(result, function < 4, slot_bit(data), 8 + bits(half, 7, 3), offset);
    else if (function == 2)
        result->clobbers = slot_bit(data);
}

static void decode_quadrant_1(uint32_t half, uint64_t address, bool wide,
                              struct instruction *result)
{
    unsigned function = bits(half, 13, 3);
    unsigned to = bits(half, 7, 5);
    uint32_t sign = bits(half, 12, 1);
    int64_t small = sign_extend(sign << 5 | bits(half, 2, 5), 6);
    if (function == 0 || (function == 1 && wide)) {
        instruction_add(result, to, (int)to, small);
    } else if (function == 1 || function == 5) {
        uint32_t distance = sign << 11 | bits(half, 8, 1) << 10 | bits(half, 9, 2) << 8 |
                            bits(half, 6, 1) << 7 | bits(half, 7, 1) << 6 | bits(half, 2, 1) << 5 |
                            bits(half, 11, 1) << 4 | bits(half, 3, 3) << 1;
        instruction_go(result, function == 1 ? FLOW_CALL : FLOW_JUMP, address,
                       sign_extend(distance, 12));
    } else if (function == 3 && to == SP) {
        uint32_t size = sign << 9 | bits(half, 3, 2) << 7 | bits(half, 5, 1) << 6 |
                        bits(half, 2, 1) << 5 | bits(half, 6, 1) << 4;
        instruction_add(result, SP, SP, sign_extend(size, 10));
    } else if (function <= 3) {
        instruction_add(result, to, CPU_NONE, function == 3 ? small * 4096 : small);
    } else if (function == 4) {
        result->clobbers = slot_bit(8 + bits(half, 7, 3));
    } else {
        uint32_t distance = sign << 8 | bits(half, 5, 2) << 6 | bits(half, 2, 1) << 5 |
                            bits(half, 10, 2) << 3 | bits(half, 3, 2) << 1;
        instruction_go(result, FLOW_JUMP, address, sign_extend(distance, 9));
        result->conditional = true;
    }
}

static void decode_quadrant_2(uint32_t half, bool wide, struct instruction *result)
{
    unsigned function = bits(half, 13, 3);
    unsigned to = bits(half, 7, 5);
    unsigned from = bits(half, 2, 5);
    uint32_t high = bits(half, 12, 1);
    /* Both offsets have their top bits at the bottom of the field. */
    unsigned wrapped = wide ? 3 : 2;
    if (function == wrapped)
        instruction_transfer(result, true, slot_bit(to), SP,
                             bits(from, 0, wrapped) << 6 | high << 5 | from >> wrapped << wrapped);
    else if (function == 4 + wrapped)
        instruction_transfer(result, false, slot_bit(from), SP,
                             bits(to, 0, wrapped) << 6 | high << 5 | to >> wrapped << wrapped);
    else if (function == 0 || function == 2)
        result->clobbers = slot_bit(to);
    else if (function == 4 && from && high)
        instruction_add_registers(result, to, to, from, false);
    else if (function == 4 && from)
        instruction_add(result, to, (int)from, 0);
    else if (function == 4 && to && high)
        result->flow = FLOW_CALL_REGISTER;
    else if (function == 4 && to)
        instruction_jump_register(result, to);
}

static void decode(const uint8_t *code, uint64_t address, bool wide, struct instruction *result)
{
    uint32_t word = (uint32_t)bytes_load(code, 4, false);
    unsigned quadrant = bits(word, 0, 2);
    result->size = quadrant == 3 ? 4 : 2;
    if (quadrant == 3)
        decode_full(word, address, wide, result);
    else if (quadrant == 2)
        decode_quadrant_2(bits(word, 0, 16), wide, result);
    else if (quadrant == 1)
        decode_quadrant_1(bits(word, 0, 16), address, wide, result);
    else
        decode_quadrant_0(bits(word, 0, 16), wide, result);
}

static void decode_32(const uint8_t *code, uint64_t address, bool big_endian,
                      struct instruction *result)
{
    (void)big_endian; /* Instructions are little-endian in any case. */
    decode(code, address, false, result);
}

static void decode_64(const uint8_t *code, uint64_t address, bool big_endian,
                      struct instruction *result)
{
    (void)big_endian; /* Instructions are little-endian in any case. */
    decode(code, address, true, result);
}

static const struct instruction_set instructions_32 = {2, sleep_patterns, decode_32};
static const struct instruction_set instructions_64 = {2, sleep_patterns, decode_64};

#define COMMON_FIELDS                                                                       \
    .elf_machine = EM_RISCV, .register_count = MSCRATCH + 1, .general_count = 32, .pc = PC, \
    .sp = SP, .link = RA, .status = CPU_NONE, .preserved = PRESERVED, .helpers = helpers,   \
    .mcount_takes_call_site = true, .traps = &riscv_traps, .tool_prefixes = tool_prefixes

const struct cpu cpu_riscv32 = {
    .name = "riscv32",
    .address_size = 4,
    .registers = registers_32,
    .code_mask = UINT32_MAX,
    .instructions = &instructions_32,
    .qemu = {"qemu-system-riscv32"},
    COMMON_FIELDS,
};

const struct cpu cpu_riscv64 = {
    .name = "riscv64",
    .address_size = 8,
    .registers = registers_64,
    .code_mask = UINT64_MAX,
    .instructions = &instructions_64,
    .qemu = {"qemu-system-riscv64"},
    COMMON_FIELDS,
};
