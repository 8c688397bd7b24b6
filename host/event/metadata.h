/* What is known of a capture as a whole. */
#ifndef EVENT_METADATA_H
#define EVENT_METADATA_H

#include "base/error.h"
#include "event/ending.h"

#include <stdbool.h>
#include <stdint.h>

enum weight_unit {
    UNIT_SAMPLES,
    UNIT_INSTRUCTIONS,
    UNIT_TICKS, /* Of the clock that timed calls. */
};

enum {
    MAX_CORE_FIRMWARES = 15,
    ADDRESS_SPACE_SHIFT = 56,
};

/*
 * Cores may run different firmware at the same addresses. So each ELF has an address space, whose
 * number is the top byte of all its addresses in a capture. The capture's own firmware has space 0.
 */
struct core_firmware {
    uint8_t core;
    uint8_t space;
    const char *cpu;
    const char *path;
    const char *identity;
};

static inline uint64_t address_in_space(uint64_t address, uint8_t space)
{
    return (address & ~(UINT64_MAX << ADDRESS_SPACE_SHIFT)) | (uint64_t)space
                                                                  << ADDRESS_SPACE_SHIFT;
}

/* Each text is "" where unknown. Texts are borrowed. */
struct capture_metadata {
    const char *cpu;      /* A name that cpu_find may know. */
    const char *firmware; /* The ELF's path. */
    const char *identity;
    const char *method; /* stream, exact, pcsr, halt, swo, tables, or an imported format's name. */
    const char *source; /* Where the data came from, in words: "QEMU mps2-an385". */
    const char *until;  /* With ENDING_UNTIL, where: "control_step:100". */
    const char *selection;    /* What a filter has kept, in words; else null. Never stored. */
    uint64_t unselected_work; /* The weight that it left out, other than idle. Never stored. */
    /* The cores that run another firmware than that. */
    struct core_firmware others[MAX_CORE_FIRMWARES];
    unsigned other_count;
    bool core_chosen; /* A filter has left out all cores but `chosen_core`. Never stored. */
    uint8_t chosen_core;
    bool big_endian;
    unsigned address_size;

    enum weight_unit unit;
    double rate;    /* Weight that one second of one core's time yields; 0 where unknown. */
    double seconds; /* The target's time that the capture covers; 0 means total / rate. */
    double date;    /* When it began, in seconds since 1970. */
    /* The weight that tells as much as one independent sample, for margins; 0 means 1. */
    double sample_weight;

    /* The sums of the loss events. */
    uint64_t dropped_samples;
    uint64_t dropped_calls;
    uint64_t gaps;          /* Losses of unknown size. */
    uint64_t invalid_reads; /* Reads of the PC that gave no address, and so no sample. */

    double time_error;    /* Seconds that a sample's time may be off; 0 if 10 ms or two periods. */
    double stopped_share; /* Of the time, that a debugger held the core; 0 to 1. */
    /* Of the time, that the profiler took where no sample could see it; with `has_overhead`. */
    double unseen_overhead;

    enum ending ending;

    bool has_overhead;   /* The profiler's own cost was measured. */
    bool has_stacks;     /* Samples have callers, so that totals are measured. */
    bool has_calls;      /* Calls were being counted, even if none came. */
    bool has_call_times; /* Calls have self, total and longest time, in the unit. */
};

/* What the core runs. */
struct core_firmware metadata_firmware_of(const struct capture_metadata *meta, uint8_t core);
/* Says what a core runs, and sets `firmware->space`. The texts stay borrowed. */
enum status metadata_add_firmware(struct capture_metadata *meta, struct core_firmware *firmware,
                                  struct error *err);

static inline uint8_t metadata_space_of(const struct capture_metadata *meta, uint64_t address)
{
    return meta->other_count ? (uint8_t)(address >> ADDRESS_SPACE_SHIFT) : 0;
}

/* As the core and its ELF know it. */
static inline uint64_t metadata_own_address(const struct capture_metadata *meta, uint64_t address)
{
    return meta->other_count ? address_in_space(address, 0) : address;
}

/* The time that a capture of that weight covers, or 0 where it is unknown. */
static inline double metadata_seconds(const struct capture_metadata *meta, uint64_t weight)
{
    if (meta->seconds > 0)
        return meta->seconds;
    return meta->rate > 0 ? (double)weight / meta->rate : 0;
}

#endif
