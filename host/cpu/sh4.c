/* SuperH, up to SH-4. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"

#include <elf.h>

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
    {0x001b, 0xffff, 2, true},  /* sleep */
    {0x400e, 0xf0ff, 2, false}, /* ldc to SR */
    {0},
};

// DECODE
static const struct instruction_set instructions = {2, sleep_patterns};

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
