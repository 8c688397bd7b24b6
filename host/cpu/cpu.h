/* What the host knows of each CPU family. A family is one file here, and one row in cpu.c. */
#ifndef CPU_CPU_H
#define CPU_CPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CPU_MAX_REGISTERS = 36,
    CPU_NONE = -1,
    CPU_SOME_INTERRUPT = UINT16_MAX, /* One whose number is not known. */
};

/*
 * A register's slot is its index in the row's `registers`. The general registers come first, in
 * the order that the architecture, DWARF and GDB share. All zeros is a set with none known.
 */
struct registers {
    uint64_t known; /* One bit for each slot. */
    uint64_t value[CPU_MAX_REGISTERS];
};

/* Slots on Cortex-M, which equal the DCRSR register selectors. */
enum {
    CORTEX_M_SP = 13, /* The one in use. */
    CORTEX_M_LR = 14,
    CORTEX_M_PC = 15,
    CORTEX_M_XPSR = 16,
    CORTEX_M_MSP = 17,
    CORTEX_M_PSP = 18,
    CORTEX_M_EXCEPTION_MASK = 0x1ff, /* Of xPSR: the active exception, 0 in thread mode. */
};

/* Every register is `address_size` bytes wide. */
struct cpu_register {
    const char *name; /* As in GDB's target.xml, which overrides the two numbers where it exists. */
    int gdb_number;   /* CPU_NONE where only target.xml can tell. */
    int gdb_offset;   /* The byte in a `g` reply before target.xml has been read, or CPU_NONE. */
};

enum unmasking {
    UNMASKS_NOTHING,
    UNMASKS_ALL,
    UNMASKS_BY_PRIORITY,
};

/*
 * An instruction that sleeps, or one that may stand between it and the interrupt that wakes it, as
 * all that unmask interrupts may.
 */
struct cpu_sleep_pattern {
    uint32_t value; /* Of 4 bytes in 2-byte units, the first unit is the high half. */
    uint32_t mask;
    uint8_t size; /* 0 ends a list. */
    bool sleeps;
    enum unmasking unmasks;
};

struct cpu_exceptions;
struct cpu_traps;
struct cpu_vector_table;
struct cpu_debug;
struct instruction;

/* One encoding of instructions. See cpu/instruction.h. */
struct instruction_set {
    unsigned alignment; /* 2 or 4. */
    const struct cpu_sleep_pattern *sleep_patterns;
    /* Fills in a zeroed `result`. `code` holds INSTRUCTION_MAX_SIZE bytes. */
    void (*decode)(const uint8_t *code, uint64_t address, bool big_endian,
                   struct instruction *result);
    /* Whether the unit before `code` sets the link register, so that a jump there is a call.
     * Optional. */
    bool (*follows_link)(const uint8_t *code, bool big_endian);
};

/* A routine of the compiler's library that breaks the calling convention. */
struct cpu_helper {
    const char *prefix; /* Of its name, without leading underscores. Null ends a list. */
    enum cpu_helper_kind {
        HELPER_NONE,
        HELPER_SWITCHES, /* Returns to a case of its caller's switch. */
        HELPER_SAVES,    /* Makes its caller's frame, and returns through `link`. */
        HELPER_RESTORES, /* Is jumped to, and takes its caller's frame down. */
        HELPER_POPS,     /* Pops what its caller pushed for it, which no table tells. */
        /* Starts its frame with every general register, and rewrites them as it unwinds. */
        HELPER_THROWS,
    } kind;
    unsigned link;
};

struct cpu {
    const char *name; /* cortex-m, arm, riscv32, riscv64, powerpc, mips, coldfire, sh4, blackfin */
    uint16_t elf_machine;
    unsigned address_size;
    bool cortex_m; /* For features that only it has, such as its debug registers. */

    const struct cpu_register *registers;
    unsigned register_count;
    unsigned general_count; /* The slots whose DWARF number is the slot itself. */
    unsigned pc;            /* A slot, as are the next three. */
    unsigned sp;
    int link;           /* Where a call leaves the return address; CPU_NONE if on the stack. */
    int status;         /* xPSR or CPSR; else CPU_NONE. */
    bool back_chain;    /* The word at SP in a frame is the caller's SP. */
    uint64_t preserved; /* The slots that a callee must preserve, one bit each. */

    /* Turns a PC, a return address or a function's symbol into the address of its first byte. */
    uint64_t code_mask;
    uint64_t return_address_bits; /* Those that every call sets, such as Cortex-M's Thumb bit. */
    uint64_t code_limit;          /* No code can run at or above it; 0 where any address may. */
    const struct instruction_set *instructions;
    /* The set that bit 0 of a code address selects, such as Thumb; null where there is none. */
    const struct instruction_set *odd_instructions;
    const struct cpu_helper *helpers; /* May be null. */
    bool mcount_takes_call_site;      /* As an argument, which the compiler must set. */
    char symbol_prefix;               /* What the compiler puts before C names, or 0. */

    /* See cpu/exceptions.h and cpu/traps.h. With neither, a stack ends at an interrupt's handler.
     */
    const struct cpu_exceptions *exceptions;
    const struct cpu_traps *traps;
    const struct cpu_vector_table *vector_table; /* Null where the ELF's entry is the start. */

    const char *const *tool_prefixes; /* Such as "arm-none-eabi-", likeliest first; null ends it. */
    const char *qemu[2]; /* The emulator, for little-endian and big-endian code; or null. */
    /* Null where the architecture has no names for its interrupts. */
    void (*name_interrupt)(unsigned number, char *text, size_t size);
    const struct cpu_debug *debug; /* See cpu/debug.h. May be null. */
};

/* Each is null where there is no such row. */
const struct cpu *cpu_at(size_t index);
const struct cpu *cpu_find(const char *name);
const struct cpu *cpu_for_elf(unsigned machine, unsigned address_size, bool m_profile);

/* The slot of the register with that name, in any case, or CPU_NONE. */
int cpu_register_slot(const struct cpu *cpu, const char *name);
/* Never null: an ordinary function has HELPER_NONE. */
const struct cpu_helper *cpu_helper_named(const struct cpu *cpu, const char *name);
/* On Cortex-M, `number` is the exception number: "SysTick", "IRQ 8". `cpu` may be null. */
void cpu_interrupt_name(const struct cpu *cpu, unsigned number, char *text, size_t size);

static inline bool registers_has(const struct registers *registers, unsigned slot)
{
    return registers->known >> slot & 1;
}

static inline void registers_set(struct registers *registers, unsigned slot, uint64_t value)
{
    registers->value[slot] = value;
    registers->known |= UINT64_C(1) << slot;
}

#endif
