/* 32-bit PowerPC, in the classic and Book E encoding. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"

#include <elf.h>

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
    {0x7c00007c, 0xff9fffff, 4, true},  /* wait, Book E */
    {0x7c00003c, 0xff9fffff, 4, true},  /* wait, Power ISA 3 */
    {0x7c008146, 0xffffffff, 4, false}, /* wrteei 1 */
    {0x4c00012c, 0xffffffff, 4, false}, /* isync */
    {0},
};

// DECODE
static const struct instruction_set instructions = {4, sleep_patterns};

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
    .preserved = PRESERVED,
    .code_mask = UINT32_MAX,
    .instructions = &instructions,
    .tool_prefixes = tool_prefixes,
    .qemu = {NULL, "qemu-system-ppc"},
};
