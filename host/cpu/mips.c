/* MIPS32, in either byte order. MIPS16 and microMIPS code is named, but not decoded. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"

#include <elf.h>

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
    {0x42000020, 0xfe00003f, 4, true},  /* wait */
    {0x41606020, 0xffe0ffff, 4, false}, /* ei */
    {0x000000c0, 0xffffffff, 4, false}, /* ehb */
    {0},
};

// DECODE
static const struct instruction_set instructions = {4, sleep_patterns};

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
    .tool_prefixes = tool_prefixes,
    .qemu = {"qemu-system-mipsel", "qemu-system-mips"},
};
