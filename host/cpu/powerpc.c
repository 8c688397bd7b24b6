/* 32-bit PowerPC, in the classic and Book E encoding. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"
#include "cpu/elf_machines.h"

enum {
    SP = 1,
    PC = 32,
    LR = 33,
};

#define PRESERVED UINT64_C(0xffffc000) /* r14 to r31 */

/* Without target.xml, 32 floating-point registers of 8 bytes stand before the PC. */
static const struct cpu_register registers[] = {
    {"r0", 0, 0},     {"r1", 1, 4},     {"r2", 2, 8},     {"r3", 3, 12},    {"r4", 4, 16},
    {"r5", 5, 20},    {"r6", 6, 24},    {"r7", 7, 28},    {"r8", 8, 32},    {"r9", 9, 36},
    {"r10", 10, 40},  {"r11", 11, 44},  {"r12", 12, 48},  {"r13", 13, 52},  {"r14", 14, 56},
    {"r15", 15, 60},  {"r16", 16, 64},  {"r17", 17, 68},  {"r18", 18, 72},  {"r19", 19, 76},
    {"r20", 20, 80},  {"r21", 21, 84},  {"r22", 22, 88},  {"r23", 23, 92},  {"r24", 24, 96},
    {"r25", 25, 100}, {"r26", 26, 104}, {"r27", 27, 108}, {"r28", 28, 112}, {"r29", 29, 116},
    {"r30", 30, 120}, {"r31", 31, 124}, {"pc", 64, 384},  {"lr", 67, 396},
};

static const char *const tool_prefixes[] = {"powerpc-eabi-", "powerpc-eabispe-", "powerpc-elf-",
                                            "powerpc-linux-gnu-", NULL};

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x7c00007c, 0xff9fffff, 4, true},               /* wait, Book E */
    {0x7c00003c, 0xff9fffff, 4, true},               /* wait, Power ISA 3 */
    {0x7c008146, 0xffffffff, 4, false, UNMASKS_ALL}, /* wrteei 1 */
    {0x4c00012c, 0xffffffff, 4, false},              /* isync */
    {0x7c000106, 0xfc1fffff, 4, false, UNMASKS_ALL}, /* wrtee */
    {0x7c000124, 0xfc1fffff, 4, false, UNMASKS_ALL}, /* mtmsr */
    {0},
};

/* The primary opcodes that matter, by the names of the Power ISA. */
enum {
    MULLI = 7,
    CMPLI = 10,
    CMPI = 11,
    ADDI = 14,
    ADDIS = 15,
    BC = 16,
    B = 18,
    BRANCH_GROUP = 19,
    RLWIMI = 20,
    ANDIS = 29,
    EXTENDED = 31,
    LWZ = 32,
    STW = 36,
    LHZ = 40,
    STH = 44,
    LMW = 46,
    STMW = 47,
    STFDU = 55,
};

static bool branches_always(uint32_t word)
{
    return (bits(word, 21, 5) & 0x14) == 0x14;
}

static void decode_direct_branch(uint32_t word, uint64_t address, struct instruction *result)
{
    bool conditional = word >> 26 == BC;
    int64_t distance = sign_extend(word & ~3U, conditional ? 16 : 26);
    bool links = bits(word, 0, 1);
    if (links && distance == 4) { /* The way to read the PC. */
        result->clobbers = slot_bit(LR);
        return;
    }
    instruction_go(result, links ? FLOW_CALL : FLOW_JUMP, bits(word, 1, 1) ? 0 : address, distance);
    result->conditional = conditional && !branches_always(word);
}

static void decode_branch_group(uint32_t word, struct instruction *result)
{
    enum {
        BCLR = 16,
        RFMCI = 38,
        RFI = 50,
        RFCI = 51,
        BCCTR = 528
    };
    unsigned operation = bits(word, 1, 10);
    if (operation == RFI || operation == RFCI || operation == RFMCI)
        result->flow = FLOW_TRAP_RETURN;
    if (operation != BCLR && operation != BCCTR)
        return;
    result->conditional = !branches_always(word);
    if (bits(word, 0, 1))
        result->flow = FLOW_CALL_REGISTER;
    else if (operation == BCLR)
        instruction_jump_register(result, LR);
    else
        result->flow = FLOW_UNKNOWN;
}

/* Which of its first two register fields an extended instruction writes. */
static uint64_t extended_results(unsigned operation, uint64_t first, uint64_t second)
{
    enum {
        SELECT = 15,
        LOAD_OR_STORE = 23
    };
    switch (operation % 32) {
    case 8:
    case 10:
    case 11:
    case SELECT:
    case 20:
        return first;
    case 19:
        return operation == 467 ? 0 : first; /* Moves from special registers; mtspr. */
    case LOAD_OR_STORE:
        return (operation & 0x280 ? 0 : first) | (operation & 0x20 ? second : 0);
    case 24:
    case 26:
    case 28:
        return second;
    default:
        return operation == 534 || operation == 790 ? first : 0; /* Byte-reversed loads. */
    }
}

static void decode_extended(uint32_t word, struct instruction *result)
{
    enum {
        OR = 444
    };
    unsigned first = bits(word, 21, 5);
    unsigned second = bits(word, 16, 5);
    if ((word & 0xfc1fffff) == 0x7c0802a6) /* mflr */
        instruction_add(result, first, LR, 0);
    else if ((word & 0xfc1fffff) == 0x7c0803a6) /* mtlr */
        instruction_add(result, LR, (int)first, 0);
    else if (bits(word, 1, 10) == OR && first == bits(word, 11, 5))
        instruction_add(result, second, (int)first, 0);
    else
        result->clobbers = extended_results(bits(word, 1, 10), slot_bit(first), slot_bit(second));
}

static void decode_transfer(uint32_t word, struct instruction *result)
{
    unsigned opcode = word >> 26;
    uint64_t data = slot_bit(bits(word, 21, 5));
    unsigned base = bits(word, 16, 5);
    int64_t offset = sign_extend(word, 16);
    if (opcode == LMW || opcode == STMW) {
        instruction_transfer(result, opcode == LMW, slot_bit(32) - data, base, offset);
        return;
    }
    unsigned plain = opcode & ~1U;
    if (base && (plain == LWZ || plain == STW))
        instruction_transfer(result, plain == LWZ, data, base, offset);
    else if (opcode < STW || (opcode >= LHZ && opcode < STH))
        result->clobbers = data;
    if (opcode != plain)
        instruction_add(result, base, (int)base, offset);
}

static void decode(const uint8_t *code, uint64_t address, bool big_endian,
                   struct instruction *result)
{
    uint32_t word = (uint32_t)bytes_load(code, 4, big_endian);
    unsigned opcode = word >> 26;
    unsigned first = bits(word, 21, 5);
    unsigned second = bits(word, 16, 5);
    result->size = 4;
    if (opcode == 0 || word == 0x7fe00008) /* trap */
        result->flow = FLOW_UNKNOWN;
    else if (opcode == ADDI || opcode == ADDIS)
        instruction_add(result, first, second ? (int)second : CPU_NONE,
                        sign_extend(word, 16) * (opcode == ADDI ? 1 : 65536));
    else if (opcode >= MULLI && opcode < ADDI && opcode != CMPLI && opcode != CMPI)
        result->clobbers = slot_bit(first);
    else if (opcode == BC || opcode == B)
        decode_direct_branch(word, address, result);
    else if (opcode == BRANCH_GROUP)
        decode_branch_group(word, result);
    else if (opcode >= RLWIMI && opcode <= ANDIS && word != 0x60000000) /* nop */
        result->clobbers = slot_bit(second);
    else if (opcode == EXTENDED)
        decode_extended(word, result);
    else if (opcode >= LWZ && opcode <= STFDU)
        decode_transfer(word, result);
}

static const struct instruction_set instructions = {4, sleep_patterns, decode};

const struct cpu cpu_powerpc = {
    .name = "powerpc",
    .elf_machine = EM_PPC,
    .address_size = 4,
    .registers = registers,
    .register_count = ARRAY_COUNT(registers),
    .general_count = 32,
    .pc = PC,
    .sp = SP,
    .link = LR,
    .status = CPU_NONE,
    .back_chain = true,
    .preserved = PRESERVED,
    .code_mask = UINT32_MAX,
    .instructions = &instructions,
    .tool_prefixes = tool_prefixes,
    .qemu = {NULL, "qemu-system-ppc"},
};
