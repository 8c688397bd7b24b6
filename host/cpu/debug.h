/* What a debugger must know of a CPU family, beyond its registers. */
#ifndef CPU_DEBUG_H
#define CPU_DEBUG_H

#include "cpu/cpu.h"

/* Indexes the tables of link/ and target/, which hold the code that drives each. */
enum debug_unit {
    DEBUG_UNIT_GENERIC, /* We know only what a server tells us. */
    DEBUG_UNIT_CORTEX_M,
    DEBUG_UNIT_COUNT,
};

/* The copies of SP and the link register that one mode has. */
struct cpu_register_bank {
    uint64_t mode; /* In the status register. 0 ends a list. */
    unsigned sp;   /* A slot. The next is the link register's. */
};

/* Each function may be null. */
struct cpu_debug {
    enum debug_unit unit;
    bool reads_while_running; /* A probe can reach memory without stopping the core. */
    /* The preserved slots that compilers seldom find a frame by, which are read only at need. */
    uint64_t rarely_needed;
    const struct cpu_register_bank *banks; /* May be null. */
    uint64_t mode_mask;
    unsigned switch_interrupt; /* The one in which kernels switch tasks, and may wait; or 0. */

    /* Whether [start, end) holds registers of devices, where a read can have effects. */
    bool (*touches_devices)(uint64_t start, uint64_t end);
    /* Of two bytes of code. */
    bool (*is_breakpoint)(const uint8_t *code);
    /* From the status register; 0 outside any handler. */
    unsigned (*active_interrupt)(uint64_t status);
    bool (*is_fault)(unsigned interrupt);
};

/* Never null, though `cpu` may be. */
static inline const struct cpu_debug *cpu_debug_of(const struct cpu *cpu)
{
    static const struct cpu_debug generic = {DEBUG_UNIT_GENERIC};
    return cpu && cpu->debug ? cpu->debug : &generic;
}

#endif
