/* Cortex-M, and the A and R profiles with the classic cores before them. */
#include "cpu/arm.h"

#include "base/vector.h"
#include "cpu/elf_machines.h"

#include <stdio.h>

enum {
    FIRST_IRQ = 16,
    PRESERVED = 0x0ff0, /* r4 to r11 */
};

#define SYSTEM_SPACE 0xe0000000U

#define GENERAL_REGISTERS                                                                  \
    {"r0", 0, 0}, {"r1", 1, 4}, {"r2", 2, 8}, {"r3", 3, 12}, {"r4", 4, 16}, {"r5", 5, 20}, \
        {"r6", 6, 24}, {"r7", 7, 28}, {"r8", 8, 32}, {"r9", 9, 36}, {"r10", 10, 40},       \
        {"r11", 11, 44}, {"r12", 12, 48}, {"sp", 13, 52}, {"lr", 14, 56},                  \
    {                                                                                      \
        "pc", 15, 60                                                                       \
    }

/* Without target.xml, GDB puts the eight 12-byte registers of the old FPA before the status. */
static const struct cpu_register m_registers[] = {
    GENERAL_REGISTERS,
    {"xpsr", 25, 164},
    {"msp", CPU_NONE, CPU_NONE},
    {"psp", CPU_NONE, CPU_NONE},
};

/* As OpenOCD names them. */
#define BANKED(name)             \
    {                            \
        name, CPU_NONE, CPU_NONE \
    }
#define MODE(name) BANKED("sp_" name), BANKED("lr_" name), BANKED("spsr_" name)
static const struct cpu_register classic_registers[ARM_SLOT_COUNT] = {
    GENERAL_REGISTERS, {"cpsr", 25, 164}, BANKED("sp_usr"), BANKED("lr_usr"), MODE("fiq"),
    MODE("irq"),       MODE("svc"),       MODE("abt"),      MODE("und"),
};

static const struct cpu_helper helpers[] = {
    {"gnu_thumb1_case_", HELPER_SWITCHES},    {"gnu_mcount_nc", HELPER_POPS},
    {"Unwind_RaiseException", HELPER_THROWS}, {"Unwind_Resume", HELPER_THROWS},
    {"Unwind_ForcedUnwind", HELPER_THROWS},   {0},
};

static const char *const tool_prefixes[] = {
    "arm-none-eabi-",       "arm-zephyr-eabi-",   "arm-eabi-",
    "arm-linux-gnueabihf-", "arm-linux-gnueabi-", NULL,
};

void arm_indexed(struct instruction *result, bool load, uint64_t slots, unsigned base,
                 int64_t offset, bool before, bool updates)
{
    instruction_transfer(result, load, slots, base, before ? offset : 0);
    if (updates)
        instruction_add(result, base, (int)base, offset);
}

void arm_multiple(struct instruction *result, bool load, uint64_t slots, unsigned base, bool up,
                  bool before, bool updates)
{
    int64_t size = 4 * (int64_t)count_slots(slots);
    instruction_transfer(result, load, slots, base, (up ? 0 : -size) + (up == before ? 4 : 0));
    if (updates)
        instruction_add(result, base, (int)base, up ? size : -size);
}

void arm_coprocessor(struct instruction *result, uint32_t word)
{
    unsigned base = bits(word, 16, 4);
    uint64_t data = slot_bit(bits(word, 12, 4)) & ~slot_bit(ARM_PC);
    int64_t size = 4 * (int64_t)bits(word, 0, 8);
    if ((word & 0x0e200000) == 0x0c200000) /* vpush, vpop and their like */
        instruction_add(result, base, (int)base, bits(word, 23, 1) ? size : -size);
    else if ((word & 0x0ff00000) == 0x0c500000) /* mrrc */
        result->clobbers = (data | slot_bit(base)) & ~slot_bit(ARM_PC);
    else if ((word & 0x0f100010) == 0x0e100010) /* mrc */
        result->clobbers = data;
}

void arm_note_jumps(struct instruction *result)
{
    bool sums_to_pc = result->adds && result->sum == ARM_PC;
    if (result->flow != FLOW_NEXT)
        return;
    if (result->loads & slot_bit(ARM_PC))
        instruction_jump_register(result, ARM_PC);
    else if (sums_to_pc && result->left != CPU_NONE && result->right == CPU_NONE &&
             !result->constant)
        instruction_jump_register(result, (unsigned)result->left);
    else if (sums_to_pc || result->clobbers & slot_bit(ARM_PC))
        result->flow = FLOW_UNKNOWN;
}

static void name_exception(unsigned number, char *text, size_t size)
{
    static const char *const names[FIRST_IRQ] = {
        "Thread",     "Reset",       "NMI",           "HardFault",    "MemManage",     "BusFault",
        "UsageFault", "SecureFault", [11] = "SVCall", "DebugMonitor", [14] = "PendSV", "SysTick",
    };
    if (number >= FIRST_IRQ)
        snprintf(text, size, "IRQ %u", number - FIRST_IRQ);
    else if (names[number])
        snprintf(text, size, "%s", names[number]);
    else
        snprintf(text, size, "exception %u", number);
}

#define COMMON_FIELDS                                                                            \
    .elf_machine = EM_ARM, .address_size = 4, .general_count = 16, .pc = ARM_PC, .sp = ARM_SP,   \
    .link = ARM_LR, .status = CORTEX_M_XPSR, .preserved = PRESERVED, .code_mask = 0xfffffffe,    \
    .odd_instructions = &thumb_instructions, .helpers = helpers, .tool_prefixes = tool_prefixes, \
    .qemu = {"qemu-system-arm", "qemu-system-arm"}

const struct cpu cpu_cortex_m = {
    .name = "cortex-m",
    .cortex_m = true,
    .registers = m_registers,
    .register_count = ARRAY_COUNT(m_registers),
    .instructions = &thumb_instructions,
    .return_address_bits = 1,
    .code_limit = SYSTEM_SPACE,
    .exceptions = &cortex_m_exceptions,
    .vector_table = &cortex_m_vector_table,
    .name_interrupt = name_exception,
    .debug = &cortex_m_debug,
    COMMON_FIELDS,
};

const struct cpu cpu_arm = {
    .name = "arm",
    .registers = classic_registers,
    .register_count = ARRAY_COUNT(classic_registers),
    .instructions = &a32_instructions,
    .traps = &arm_traps,
    .debug = &arm_debug,
    COMMON_FIELDS,
};
