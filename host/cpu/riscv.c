/* RISC-V, 32-bit and 64-bit. */
#include "cpu/instruction.h"

#include "base/cursor.h"
#include "base/vector.h"

#include <elf.h>

enum {
    ZERO = 0,
    RA = 1,
    SP = 2,
    T0 = 5,
    PC = 32,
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
        {"t6", 31, 31 * (size)},                                                                  \
    {                                                                                             \
        "pc", 32, 32 * (size)                                                                     \
    }

static const struct cpu_register registers_32[] = {REGISTERS(4)};
static const struct cpu_register registers_64[] = {REGISTERS(8)};

static const char *const tool_prefixes[] = {"riscv64-unknown-elf-",
                                            "riscv32-unknown-elf-",
                                            "riscv-none-elf-",
                                            "riscv32-esp-elf-",
                                            "riscv64-zephyr-elf-",
                                            "riscv64-linux-gnu-",
                                            NULL};

static const struct cpu_sleep_pattern sleep_patterns[] = {
    {0x00731050, 0xffffffff, 4, true},  /* wfi, whose low half comes first */
    {0x20733000, 0x307ffff0, 4, false}, /* csrs and csrsi on mstatus */
    {0x10733000, 0x707ffff0, 4, false}, /* csrw mstatus */
    {0},
};

// DECODE
static const struct instruction_set instructions = {2, sleep_patterns};

#define COMMON_FIELDS                                                                           \
    .elf_machine = EM_RISCV, .register_count = PC + 1, .general_count = 32, .pc = PC, .sp = SP, \
    .link = RA, .status = CPU_NONE, .preserved = PRESERVED, .tool_prefixes = tool_prefixes

const struct cpu cpu_riscv32 = {
    .name = "riscv32",
    .address_size = 4,
    .registers = registers_32,
    .code_mask = UINT32_MAX,
    .instructions = &instructions,
    .qemu = {"qemu-system-riscv32"},
    COMMON_FIELDS,
};

const struct cpu cpu_riscv64 = {
    .name = "riscv64",
    .address_size = 8,
    .registers = registers_64,
    .code_mask = UINT64_MAX,
    .instructions = &instructions,
    .qemu = {"qemu-system-riscv64"},
    COMMON_FIELDS,
};
