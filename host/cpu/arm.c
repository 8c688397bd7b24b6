/* Cortex-M, and the A and R profiles with the classic cores before them. */
#include "cpu/arm.h"

#include "base/vector.h"

#include <elf.h>
#include <stdio.h>

enum {
    FIRST_IRQ = 16,
    PRESERVED = 0x0ff0, /* r4 to r11 */
};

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
static const struct cpu_register classic_registers[] = {GENERAL_REGISTERS, {"cpsr", 25, 164}};

static const char *const tool_prefixes[] = {
    "arm-none-eabi-",       "arm-zephyr-eabi-",   "arm-eabi-",
    "arm-linux-gnueabihf-", "arm-linux-gnueabi-", NULL,
};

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

#define COMMON_FIELDS                                                                          \
    .elf_machine = EM_ARM, .address_size = 4, .general_count = 16, .pc = ARM_PC, .sp = ARM_SP, \
    .link = ARM_LR, .status = CORTEX_M_XPSR, .preserved = PRESERVED, .code_mask = 0xfffffffe,  \
    .odd_instructions = &thumb_instructions, .tool_prefixes = tool_prefixes,                   \
    .qemu = {"qemu-system-arm", "qemu-system-arm"}

const struct cpu cpu_cortex_m = {
    .name = "cortex-m",
    .cortex_m = true,
    .registers = m_registers,
    .register_count = ARRAY_COUNT(m_registers),
    .instructions = &thumb_instructions,
    .name_interrupt = name_exception,
    COMMON_FIELDS,
};

const struct cpu cpu_arm = {
    .name = "arm",
    .registers = classic_registers,
    .register_count = ARRAY_COUNT(classic_registers),
    .instructions = &a32_instructions,
    COMMON_FIELDS,
};
