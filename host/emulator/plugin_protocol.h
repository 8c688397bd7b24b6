/*
 * What the QEMU plugin and fwprof say to each other. Both run on one machine and come from one
 * build, so numbers are in the host's byte order and no older version is read.
 *
 * The trace is a run of 32-bit words. A record's first word holds its kind in the low
 * PLUGIN_KIND_BITS bits, and its value in the rest.
 */
#ifndef EMULATOR_PLUGIN_PROTOCOL_H
#define EMULATOR_PLUGIN_PROTOCOL_H

#include <stdint.h>

enum {
    PLUGIN_VERSION = 1,
    PLUGIN_KIND_BITS = 3,
    PLUGIN_MAX_BLOCKS = 1 << 24,
    PLUGIN_MAX_BLOCK_LENGTH = 1024, /* In instructions. QEMU's own limit is 512. */
};

enum plugin_record {
    PLUGIN_RUN,    /* The block with this number begins to run. */
    PLUGIN_CUT,    /* The running block was left after this many instructions. */
    PLUGIN_DEFINE, /* Defines the next block: this many instructions; its address; a word of size
                      each. */
    PLUGIN_STORE,  /* A watched instruction wrote to the address whose low half follows. */
    PLUGIN_LOAD,
    PLUGIN_CORE,  /* The blocks that follow run on this core. */
    PLUGIN_CLOCK, /* The value is 1 if the core is about to sleep. A plugin_clock follows. */
    PLUGIN_HELLO, /* Comes first. The value is PLUGIN_VERSION. */
};

struct plugin_clock {
    uint64_t instructions;  /* Run so far, on all cores. */
    uint64_t slept;         /* In nanoseconds. */
    uint64_t address;       /* Of the running block. */
    uint64_t in_same_block; /* Instructions since any other block ran. */
};

/* The plugin reads a file of these: the instructions that it is to watch. */
struct plugin_watch {
    uint64_t address;
    uint64_t kind;
};

enum plugin_watch_kind {
    PLUGIN_WATCH_SLEEP,
    PLUGIN_WATCH_MEMORY,
};

#endif
