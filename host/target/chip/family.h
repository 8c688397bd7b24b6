/* What sets one family of chips apart for a debugger. Each is a row in families.c. */
#ifndef TARGET_CHIP_FAMILY_H
#define TARGET_CHIP_FAMILY_H

#include "link/link.h"

/* Some bits of a register. Address 0 stands for none. */
struct chip_bits {
    uint32_t address;
    uint32_t mask;
    uint32_t value; /* Where that is not all of `mask`. */
};

/* What keeps memory readable while the core sleeps, in the order to set it. */
enum chip_switch {
    CHIP_DEBUG_CLOCK,
    CHIP_DMA_CLOCK, /* With no bus master awake, the bus matrix has no clock either. */
    CHIP_DEBUG_IN_SLEEP,
    CHIP_SWITCH_COUNT,
};

struct chip_swo {
    bool is_absent;
    uint32_t unit;          /* Where it is not the core's own TPIU. */
    uint32_t funnel;        /* On the way there, with a Cortex-M7 at its first input; or 0. */
    struct chip_bits route; /* Sets the trace clock going, and takes it to the pin. */
    /*
     * The core's cycles to one of the trace clock, or 0 where that cannot be known. Null where the
     * two are one clock.
     */
    enum status (*read_divider)(struct link *link, double *divider, struct error *err);
    uint32_t usual_trace_hz; /* Where the divider is unknown; or 0. */
};

struct chip_family {
    const char *name;
    /* In the chip's ROM table: the JEP106 code, after its continuation count, and a part. */
    uint16_t designer;
    uint16_t parts[16];
    uint16_t
        only_core; /* Instead of parts: every chip of the designer with this core, as in CPUID. */
    uint32_t boot_rom_magic; /* Instead, where the ROM table is Arm's own. */
    const char *symbols[4];  /* Handlers that only its vendor's start-up code, or Rust's, names. */

    struct chip_bits switches[CHIP_SWITCH_COUNT];
    /* The first of that DMA controller's control registers, and the bytes to the next. */
    uint32_t dma_control, dma_stride;
    struct chip_bits unprotected; /* Read-out protection is off where these have their value. */
    struct chip_swo swo;

    const char *sleep;  /* For the user: what sleep does to profiling. May be null. */
    bool systick_stops; /* While the core sleeps. */
};

/* Null past the last. */
const struct chip_family *chip_family_at(size_t index);

#endif
