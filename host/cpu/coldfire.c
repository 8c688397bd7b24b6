/* ColdFire, and the 68000 family as far as the two agree. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"

#include <elf.h>

enum {
    A0 = 8,
    SP = 15,
    PC = 16,
    PRESERVED = 0x7cfc, /* d2 to d7, a2 to a6 */
};

static const struct cpu_register registers[] = {
    {"d0", 0, 0},   {"d1", 1, 4},   {"d2", 2, 8},   {"d3", 3, 12},  {"d4", 4, 16},  {"d5", 5, 20},
    {"d6", 6, 24},  {"d7", 7, 28},  {"a0", 8, 32},  {"a1", 9, 36},  {"a2", 10, 40}, {"a3", 11, 44},
    {"a4", 12, 48}, {"a5", 13, 52}, {"fp", 14, 56}, {"sp", 15, 60}, {"pc", 17, 68},
};

static const char *const tool_prefixes[] = {"m68k-elf-", "m68k-linux-gnu-", "m68k-rtems-", NULL};

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x4e72, 0xffff, 2, true}, /* stop */
    {0},
};

// DECODE
static const struct instruction_set instructions = {2, sleep_patterns};

const struct cpu cpu_coldfire = {
    .name = "coldfire",
    .elf_machine = EM_68K,
    .address_size = 4,
    .registers = registers,
    .register_count = ARRAY_COUNT(registers),
    .general_count = 16,
    .pc = PC,
    .sp = SP,
    .link = CPU_NONE,
    .status = CPU_NONE,
    .preserved = PRESERVED,
    .code_mask = UINT32_MAX,
    .instructions = &instructions,
    .tool_prefixes = tool_prefixes,
    .qemu = {NULL, "qemu-system-m68k"},
};
