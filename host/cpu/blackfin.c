/* Blackfin. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"

#include <elf.h>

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
    {0x0020, 0xffff, 2, true},  /* IDLE */
    {0x0024, 0xffff, 2, false}, /* SSYNC */
    {0x0040, 0xfff8, 2, false}, /* STI */
    {0},
};

// DECODE
static const struct instruction_set instructions = {2, sleep_patterns};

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
