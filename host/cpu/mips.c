/* MIPS32, in either byte order. MIPS16 and microMIPS code is named, but not decoded. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"
#include "cpu/elf_machines.h"

enum {
    ZERO = 0,
    SP = 29,
    RA = 31,
    PC = 32,
    PRESERVED = 0x40ff0000, /* s0 to s8 */
};

static const struct cpu_register registers[] = {
    {"r0", 0, 0},     {"r1", 1, 4},     {"r2", 2, 8},     {"r3", 3, 12},    {"r4", 4, 16},
    {"r5", 5, 20},    {"r6", 6, 24},    {"r7", 7, 28},    {"r8", 8, 32},    {"r9", 9, 36},
    {"r10", 10, 40},  {"r11", 11, 44},  {"r12", 12, 48},  {"r13", 13, 52},  {"r14", 14, 56},
    {"r15", 15, 60},  {"r16", 16, 64},  {"r17", 17, 68},  {"r18", 18, 72},  {"r19", 19, 76},
    {"r20", 20, 80},  {"r21", 21, 84},  {"r22", 22, 88},  {"r23", 23, 92},  {"r24", 24, 96},
    {"r25", 25, 100}, {"r26", 26, 104}, {"r27", 27, 108}, {"r28", 28, 112}, {"r29", 29, 116},
    {"r30", 30, 120}, {"r31", 31, 124}, {"pc", 37, 148},
};

static const char *const tool_prefixes[] = {
    "mips-mti-elf-", "mips-elf-", "mipsisa32-elf-", "mips-linux-gnu-", "mipsel-linux-gnu-",
    "xc32-",         NULL};

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x42000020, 0xfe00003f, 4, true},               /* wait */
    {0x41606020, 0xffe0ffff, 4, false, UNMASKS_ALL}, /* ei */
    {0x000000c0, 0xffffffff, 4, false},              /* ehb */
    {0x40806000, 0xffe0ffff, 4, false, UNMASKS_ALL}, /* mtc0 to Status */
    {0},
};

/* The opcodes that matter, by the names of the MIPS32 instruction set manual. */
enum {
    SPECIAL = 0,
    REGIMM = 1,
    J = 2,
    JAL = 3,
    BEQ = 4,
    BGTZ = 7,
    ADDI = 8,
    ADDIU = 9,
    ORI = 13,
    LUI = 15,
    COP0 = 16,
    COP2 = 18,
    BEQL = 20,
    BGTZL = 23,
    SPECIAL2 = 28,
    SPECIAL3 = 31,
    LW = 35,
    LWR = 38,
    SW = 43,
    LL = 48,
    SC = 56,
};

static void decode_special(uint32_t word, struct instruction *result)
{
    enum {
        JR = 8,
        JALR = 9,
        SYSCALL = 12,
        SYNC = 15,
        ADDU = 33,
        SUBU = 35,
        OR = 37,
        FIRST_TRAP = 48
    };
    unsigned function = bits(word, 0, 6);
    unsigned left = bits(word, 21, 5);
    unsigned right = bits(word, 16, 5);
    unsigned to = bits(word, 11, 5);
    result->delay_slot = function == JR || function == JALR;
    if (function == JALR && to != ZERO)
        result->flow = FLOW_CALL_REGISTER;
    else if (result->delay_slot)
        instruction_jump_register(result, left);
    else if ((function == ADDU || function == OR) && right == ZERO)
        instruction_add(result, to, left == ZERO ? CPU_NONE : (int)left, 0);
    else if (function == ADDU || function == SUBU)
        instruction_add_registers(result, to, left, right, function == SUBU);
    else if (function < SYSCALL || (function > SYNC && function < FIRST_TRAP))
        result->clobbers = slot_bit(to);
}

static void branch(uint32_t word, uint64_t address, bool links, bool always,
                   struct instruction *result)
{
    int64_t distance = sign_extend(word << 2, 18);
    if (links && distance == 4) { /* The way to read the PC. */
        result->clobbers = slot_bit(RA);
        return;
    }
    instruction_go(result, links ? FLOW_CALL : FLOW_JUMP, address + 4, distance);
    result->conditional = !always;
    result->delay_slot = true;
}

static void decode_coprocessor(uint32_t word, uint64_t address, struct instruction *result)
{
    enum {
        LAST_MOVE_FROM = 3,
        BRANCH = 8,
        MFMC0 = 11
    };
    unsigned operation = bits(word, 21, 5);
    if (word == 0x42000018 || word == 0x4200001f) /* eret, deret */
        result->flow = FLOW_TRAP_RETURN;
    else if (operation == BRANCH)
        branch(word, address, false, false, result);
    else if (operation <= LAST_MOVE_FROM || operation == MFMC0)
        result->clobbers = slot_bit(bits(word, 16, 5));
}

static void decode(const uint8_t *code, uint64_t address, bool big_endian,
                   struct instruction *result)
{
    enum {
        BGEZ = 1,
        BSHFL = 32,
        SDBBP = 63
    };
    uint32_t word = (uint32_t)bytes_load(code, 4, big_endian);
    unsigned opcode = word >> 26;
    unsigned source = bits(word, 21, 5);
    unsigned data = bits(word, 16, 5);
    int64_t constant = sign_extend(word, 16);
    result->size = 4;
    if (opcode == SPECIAL) {
        decode_special(word, result);
    } else if (opcode == REGIMM && !(data & 0x0c)) {
        branch(word, address, data & 0x10, source == ZERO && data & BGEZ, result);
    } else if (opcode == J || opcode == JAL) {
        instruction_go(result, opcode == JAL ? FLOW_CALL : FLOW_JUMP, (address + 4) & 0xf0000000,
                       bits(word, 0, 26) << 2);
        result->delay_slot = true;
    } else if ((opcode >= BEQ && opcode <= BGTZ) || (opcode >= BEQL && opcode <= BGTZL)) {
        branch(word, address, false, opcode == BEQ && source == data, result);
    } else if (opcode == ADDI || opcode == ADDIU) {
        instruction_add(result, data, source == ZERO ? CPU_NONE : (int)source, constant);
    } else if (opcode == ORI && source == ZERO) {
        instruction_add(result, data, CPU_NONE, bits(word, 0, 16));
    } else if (opcode >= COP0 && opcode <= COP2) {
        decode_coprocessor(word, address, result);
    } else if (opcode == LW || opcode == SW) {
        instruction_transfer(result, opcode == LW, slot_bit(data), source, constant);
    } else if ((opcode == SPECIAL2 && bits(word, 0, 6) != SDBBP) ||
               (opcode == SPECIAL3 && bits(word, 0, 6) == BSHFL)) {
        result->clobbers = slot_bit(bits(word, 11, 5));
    } else if ((opcode > ADDIU && opcode <= LUI) || (opcode >= SPECIAL3 && opcode <= LWR) ||
               opcode == LL || opcode == SC) {
        result->clobbers = slot_bit(data);
    }
}

static const struct instruction_set instructions = {4, sleep_patterns, decode};

const struct cpu cpu_mips = {
    .name = "mips",
    .elf_machine = EM_MIPS,
    .address_size = 4,
    .registers = registers,
    .register_count = ARRAY_COUNT(registers),
    .general_count = 32,
    .pc = PC,
    .sp = SP,
    .link = RA,
    .status = CPU_NONE,
    .preserved = PRESERVED,
    .code_mask = 0xfffffffe,
    .instructions = &instructions,
    .helpers = (const struct cpu_helper[]){{"mcount", HELPER_POPS}, {0}},
    .tool_prefixes = tool_prefixes,
    .qemu = {"qemu-system-mipsel", "qemu-system-mips"},
};
