/*
 * The tables' format, which the runtime, its assembly and the host share;
 * docs/internals/tables-format.md specifies it. Everything is in the target's byte order.
 */
#ifndef FWPROF_TABLES_FORMAT_H
#define FWPROF_TABLES_FORMAT_H

#define FWPROF_TABLES_MAGIC 0xf7b1e5f5
#define FWPROF_TABLES_VERSION 2
/* Only timed tables have changed since, so older hosts can still read the others. */
#define FWPROF_TABLES_UNTIMED_VERSION 1
/* A flight recorder, which has the same header: see fwprof_events_format.h. */
#define FWPROF_TABLES_FLIGHT_VERSION 3
#define FWPROF_TABLES_MAX_SIZE 0x1000000

/* The variable through which the hooks and a debugger find the tables, and its first word. */
#define FWPROF_ROOT_SYMBOL "fwprof_root"
#define FWPROF_BUILD_MARK_SYMBOL "fwprof_build_mark"
#define FWPROF_GATE_SHUT 0
#define FWPROF_GATE_LOOK 1 /* A debugger asks the target to look at the header. */
/* Unlikely as garbage, and yet one immediate for Thumb-2 and for RISC-V. */
#define FWPROF_GATE_COUNT 0x2dc00000
#define FWPROF_GATE_TIME 0x69800000

/* Bits of the header's format word, above the address size (15-8) and the version (7-0). */
#define FWPROF_TABLES_TIMED 0x10000
#define FWPROF_TABLES_HAS_CODE 0x20000
#define FWPROF_TABLES_FLIGHT 0x40000

#define FWPROF_CLEAR_ASKED 1
#define FWPROF_CLEAR_BEGUN 2

/* Times are in these parts of the clock's tick, as the hooks' overhead is no whole number. */
#define FWPROF_TICK_SHIFT 8
/* A caller, where there is none. */
#define FWPROF_NO_CALLER 1
/* A callee in timed tables: all of a task's code that is in no timed call. */
#define FWPROF_NO_CALLEE 2

/* The context word of a function slot: these bits, below a task's identity or an interrupt. */
#define FWPROF_SLOT_IN_INTERRUPT 1
#define FWPROF_SLOT_IS_SITE 2 /* Its address is a return address, into code that is not timed. */
#define FWPROF_SLOT_IS_NAME                                               \
    4 /* It holds two fields of the task's name; its address counts them. \
       */
#define FWPROF_SLOT_CONTEXT_SHIFT 3
/* Interrupts that the port cannot number count as multiples of this. */
#define FWPROF_UNNUMBERED_INTERRUPT 0x1000

/* In a histogram's address: the samples came late. */
#define FWPROF_BIN_LATE 1
/* In the `outer` field of the frames of a task that is not running. */
#define FWPROF_PARKED_OUTERMOST 1
#define FWPROF_PARKED_RECURSIVE 2

/* A snapshot is a run of records: a word with an offset (31-8) and a length (7-0), then words. */
#define FWPROF_SNAPSHOT_MAX_WORDS 12
/* The offset of the last record. It holds the number of earlier ones, and their check. */
#define FWPROF_SNAPSHOT_END 0xffffff
#define FWPROF_DUMP_MARK "fwprof1:"

#ifndef __ASSEMBLER__

#include <stdint.h>

#define FWPROF_SKETCH_REGISTERS 16

/* The aligned word of code that holds an address's byte. */
struct fwprof_code_check {
    uint32_t address;
    uint32_t address_high;
    uint32_t code;
};
/* Another name for it. */
#define fwprof_witness fwprof_code_check

struct fwprof_tables_header {
    uint32_t magic;
    uint32_t format;
    uint32_t size;       /* From the header's start to the last table's end. */
    uint32_t block_size; /* As the user gave it. */
    uint32_t frame_slots;
    uint32_t call_slots;
    uint32_t bin_slots;
    uint32_t clock_hz;
    uint32_t period; /* Between samples, in ticks. */
    uint32_t clears;
    uint32_t clear_request;
    uint32_t dropped_calls; /* It stays at all ones, as does the next. */
    uint32_t merged_bins;
    uint32_t snapshots;
    /* A HyperLogLog sketch of the pairs that found no room. */
    uint8_t sketch[FWPROF_SKETCH_REGISTERS];
    __extension__ union {
        struct fwprof_code_check runtime; /* In the runtime. */
        struct fwprof_code_check anchor;  /* Another name for it. */
    };
    struct fwprof_code_check highest; /* Of the addresses counted. */
};

#endif

#endif
