/*
 * What the QEMU plugin and fwprof say to each other. Both run on one machine and come from one
 * build, so numbers are in the host's byte order and no older version is read.
 *
 * The trace is a run of 32-bit words. A record's first word holds its kind in the low
 * PLUGIN_KIND_BITS bits, and its value in the rest. Data is padded to whole words.
 */
#ifndef EMULATOR_PLUGIN_PROTOCOL_H
#define EMULATOR_PLUGIN_PROTOCOL_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PLUGIN_VERSION = 2,
    PLUGIN_KIND_BITS = 4,
    PLUGIN_MAX_BLOCKS = 1 << 24,
    PLUGIN_MAX_BLOCK_LENGTH = 1024, /* In instructions. QEMU's own limit is 512. */
    PLUGIN_MAX_BYTES = 4096,
};

enum plugin_record {
    PLUGIN_RUN,    /* The block with this number begins to run. */
    PLUGIN_CUT,    /* The running block was left after this many instructions. */
    PLUGIN_DEFINE, /* The next block has this many instructions. Its address follows, then a byte
                      for the size of each. */
    PLUGIN_STORE,  /* A watched instruction wrote to the address whose low half follows. */
    PLUGIN_LOAD,
    PLUGIN_CORE,      /* The blocks that follow run on this core. Its first are always told of. */
    PLUGIN_CLOCK,     /* The value is a plugin_state. A plugin_clock follows. */
    PLUGIN_HELLO,     /* Comes first. The value is PLUGIN_VERSION. */
    PLUGIN_ABILITIES, /* Comes second. The value has the bits of plugin_ability. */
    PLUGIN_RTT,    /* This many bytes of the runtime's RTT channel follow. 0 says that the firmware
                      reads it itself. */
    PLUGIN_MEMORY, /* An address follows, then this many bytes from there. */
    PLUGIN_TASK,   /* The memory since the last of these tells the running task. */
};

/* These take functions that QEMU exports only where it is built with modules. */
enum plugin_ability {
    PLUGIN_READS_CLOCK = 1,
    PLUGIN_READS_MEMORY = 2,
};

enum plugin_state {
    PLUGIN_AWAKE,
    PLUGIN_ASLEEP,
    PLUGIN_AT_MARK, /* The block at a PLUGIN_WATCH_MARK is about to run. */
};

struct plugin_clock {
    uint64_t instructions; /* Run so far, on all cores. */
    /* In nanoseconds: the guest's with PLUGIN_READS_CLOCK, and else the host's. */
    uint64_t slept;
    uint64_t overslept;     /* The part of that which came after a timer was due. */
    uint64_t address;       /* Of the running block. */
    uint64_t in_same_block; /* Instructions since any other block ran. */
    uint64_t entries;       /* Into the function at a PLUGIN_WATCH_ENTRY, up to `last_entry`. */
};

/* What to send whenever the firmware stores to one of the first two addresses. */
struct plugin_task_layout {
    uint64_t pointer; /* To the running task's control block. 0 sends nothing. */
    uint64_t state;   /* A word of the kernel's, or 0. */
    uint64_t offset;  /* This much of the block, and the next field's size. */
    uint64_t size;
    uint64_t name_pointer; /* Its offset in the block, with the next field. */
    uint64_t name_size;
    /* From one core's pointer to the next one's, or 0. Each is sent as if it were the first. */
    uint64_t stride;
};

/* The plugin reads a file that has this, and then any number of plugin_watch. */
struct plugin_settings {
    bool reports_blocks;
    bool needs_clock; /* Without PLUGIN_READS_CLOCK, end QEMU before the firmware starts. */
    bool keeps_pace;  /* Wait on the host for as long as the guest has slept. */
    bool exits_at_last_entry;
    bool big_endian;
    uint8_t pointer_size;
    uint64_t last_entry;
    uint64_t rtt_pointer; /* The runtime's pointer to its RTT control block, or 0. */
    uint64_t rtt_count;   /* Of such pointers: one for each core. */
    struct plugin_task_layout task;
};

enum plugin_watch_kind {
    PLUGIN_WATCH_SLEEP,
    PLUGIN_WATCH_MEMORY, /* Report the first address that it touches, plus `size`. */
    PLUGIN_WATCH_MARK,
    /* A function's first instruction. To come from its first `size` bytes is not to enter it. */
    PLUGIN_WATCH_ENTRY,
    /* Nor is it to come by this jump, unless the instruction after the jump has run since. */
    PLUGIN_WATCH_LOOP,
    PLUGIN_WATCH_AFTER_LOOP,
};

struct plugin_watch {
    uint64_t address;
    uint32_t kind;
    uint32_t size;
};

#endif
