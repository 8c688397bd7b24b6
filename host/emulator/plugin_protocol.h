/*
 * What the QEMU plugin and fwprof say to each other. Both run on one machine and come from one
 * build, so numbers are in the host's byte order and no older version is read.
 *
 * The trace is a run of 32-bit words. A record's first word holds its kind in the low
 * BLOCKS_KIND_BITS bits, and its value in the rest.
 */
#ifndef EMULATOR_PLUGIN_PROTOCOL_H
#define EMULATOR_PLUGIN_PROTOCOL_H

#include <stdint.h>

enum {
    BLOCKS_VERSION = 1,
    BLOCKS_KIND_BITS = 3,
    BLOCKS_MAX_COUNT = 1 << 24,
    BLOCKS_MAX_LENGTH = 1024, /* In instructions. QEMU's own limit is 512. */
};

enum blocks_kind {
    BLOCKS_RUN,    /* The block with this number begins to run. */
    BLOCKS_CUT,    /* The running block was left after this many instructions. */
    BLOCKS_DEFINE, /* Defines the next block: this many instructions; its address; a word of size
                      each. */
    BLOCKS_STORE,  /* A watched instruction wrote to the address whose low half follows. */
    BLOCKS_LOAD,
    BLOCKS_CORE,  /* The blocks that follow run on this core. */
    BLOCKS_CLOCK, /* The value is 1 if the core is about to sleep. A blocks_clock follows. */
    BLOCKS_HELLO, /* Comes first. The value is BLOCKS_VERSION. */
};

struct blocks_clock {
    uint64_t instructions; /* Run so far, on all cores. */
    uint64_t slept;        /* In nanoseconds. */
    uint64_t address;      /* Of the running block. */
    uint64_t unmoved;      /* Instructions since any other block ran. */
};

/* The plugin reads a file of these: the instructions that it is to watch. */
struct blocks_watch {
    uint64_t address;
    uint64_t kind;
};

enum blocks_watch_kind {
    BLOCKS_WATCH_SLEEP,
    BLOCKS_WATCH_MEMORY,
};

#endif
