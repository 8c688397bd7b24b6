/*
 * What the tables share: the root, and the table of call pairs.
 *
 * A port may add a fwprof_cpu_calls.h that defines:
 *
 *   FWPROF_PORT_HOOKS           where it supplies the -finstrument-functions hooks itself.
 *   FWPROF_PORT_ATOMICS         where compare-and-swap of a word needs no library.
 *   FWPROF_PORT_CLOCK_REGISTER  the address of what fwprof_port_clock reads.
 *   FWPROF_PORT_FAST_TIMING     where those time the usual call in assembly, by a clock register.
 *   FWPROF_PORT_FAST_CLOCK_KEY  where they can read fwprof_port_clock too: the `fast_key` for that.
 *   FWPROF_PORT_ROOT_ALIGNMENT  where they reach several fields of the root from one upper address.
 *   FWPROF_PORT_KEY_OFFSET      1, where a slot is to hold its callee without the mode bit.
 *   FWPROF_PORT_STACK_SLACK     how many bytes above its caller's stack pointer a function may
 *                               keep its return address; two words unless it is defined.
 */
#ifndef FWPROF_CORE_TABLES_H
#define FWPROF_CORE_TABLES_H

#include "../include/fwprof_tables_format.h"
#include "features.h"

#if __has_include("fwprof_cpu_calls.h")
#include "fwprof_cpu_calls.h"
#endif

#ifndef FWPROF_PORT_KEY_OFFSET
#define FWPROF_PORT_KEY_OFFSET 0
#endif

#ifndef FWPROF_PORT_ROOT_ALIGNMENT
#define FWPROF_PORT_ROOT_ALIGNMENT __SIZEOF_POINTER__
#endif

#define FWPROF_HASH_MULTIPLIER 0x9e3779b1u
#define FWPROF_MAX_PROBES 16u

/* A slot is claimed by its callee first, and is live once it has a caller too. */
struct fwprof_arc {
    uintptr_t caller;
    uintptr_t callee;
    uintptr_t count; /* A full one stays so, and the pair takes another slot. */
};

struct fwprof_bin {
    uintptr_t address;
    uintptr_t count;
};

/* The reasons for which nothing is being counted. */
enum fwprof_pause {
    FWPROF_PAUSE_OFF = 1,
    FWPROF_PAUSE_STOPPED = 2,
    FWPROF_PAUSE_DUMPING = 4,
    FWPROF_PAUSE_CLEARING = 8,
};

/*
 * Hooks run before start-up has cleared this, on garbage or on what an earlier run left. They
 * trust the first six fields if `gate` has its one value, and the rest if `check` fits. The gate
 * comes first, so that it is the first to be cleared. Assembly knows the order.
 */
struct fwprof_root {
    volatile uintptr_t gate;
    void *table; /* The arcs; or with timed calls, the fast path's part of their state. */
    uintptr_t slots;
    uintptr_t multiplier;
    uintptr_t probes;
    uintptr_t stride;
    volatile struct fwprof_tables_header *header;
    uintptr_t check;
    volatile uintptr_t pause_reasons;
};

extern struct fwprof_root fwprof_root;
/* Its address changes with the size of the code, which tells one build from another. */
extern const char fwprof_build_mark;

/* The header, or null if the tables have not been started since the last reset. */
FWPROF_INLINE volatile struct fwprof_tables_header *fwprof_tables_header(void)
{
    volatile struct fwprof_tables_header *header = fwprof_root.header;
    if (fwprof_root.check != ~((uintptr_t)header + (uintptr_t)&fwprof_build_mark))
        return NULL;
    return header->magic == FWPROF_TABLES_MAGIC ? header : NULL;
}

/* With no atomics in the port, only an interrupt that cannot be masked can come between. */
FWPROF_INLINE bool fwprof_compare_and_swap(volatile uintptr_t *word, uintptr_t expected,
                                           uintptr_t wanted)
{
#ifdef FWPROF_PORT_ATOMICS
    return __atomic_compare_exchange_n(word, &expected, wanted, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
#else
    uintptr_t state = fwprof_port_mask();
    bool equal = *word == expected;
    if (equal)
        *word = wanted;
    fwprof_port_unmask(state);
    return equal;
#endif
}

FWPROF_INLINE uint32_t fwprof_hash(uintptr_t caller, uintptr_t callee)
{
    return (uint32_t)(caller + (callee << 9)) * FWPROF_HASH_MULTIPLIER;
}

/* The next slot to try: the hash's next digit in base `slots`, which is odd. */
FWPROF_INLINE uint32_t fwprof_probe(uint32_t *hash, uint32_t slots)
{
#ifdef FWPROF_PORT_NARROW_MULTIPLY
    uint32_t index = (*hash >> 16) * slots >> 16;
#else
    uint32_t index = (uint32_t)((uint64_t)*hash * slots >> 32);
#endif
    *hash *= slots;
    return index;
}

/* The tables end with the bins, and the calls come just before them. */
FWPROF_INLINE struct fwprof_bin *fwprof_bins(volatile struct fwprof_tables_header *header)
{
    return (struct fwprof_bin *)((uintptr_t)header + header->size) - header->bin_slots;
}

FWPROF_INLINE uintptr_t fwprof_call_table(volatile struct fwprof_tables_header *header)
{
    return (uintptr_t)fwprof_bins(header) - header->call_slots * fwprof_root.stride;
}

/* What a kind of tables asks for. */
struct fwprof_layout {
    size_t state_size; /* Follows the header. Only timed calls have one. */
    uint32_t frame_slots;
    size_t call_size; /* Of a slot; 0 for no calls. */
    bool has_bins;
};

/* Lays out empty tables, paused as stopped. False if the memory is too small. */
bool fwprof_tables_open(const struct fwprof_config *config, void *memory, size_t size,
                        const struct fwprof_layout *layout);
/* Lays them out, and starts to count. */
enum fwprof_status fwprof_tables_start(const struct fwprof_config *config, void *memory,
                                       size_t size, uint32_t period,
                                       const struct fwprof_layout *layout);
void fwprof_tables_stop(void);
void fwprof_tables_pause(enum fwprof_pause reason, bool paused);
/* Serves a request to clear. Gives the header if events count now. For any hook, at any time. */
volatile struct fwprof_tables_header *fwprof_tables_serve_requests(void);
/* Shows the host the code at an address, if it is the highest yet. */
void fwprof_tables_note_code(volatile struct fwprof_tables_header *header, uintptr_t address);

/*
 * Finds or claims a slot for the pair, and adds `count`, which is 0 or 1. With no room, it gives
 * null and notes the loss. `first` is the first slot's arc. Call it with interrupts masked.
 */
struct fwprof_arc *fwprof_arc_add(uintptr_t first, uintptr_t caller, uintptr_t callee,
                                  uintptr_t count);

/* For a call whose pair, of that hash, found no room. */
void fwprof_count_dropped_call(uint32_t hash);

/* For a port's mcount. `callee` is any address inside it. Safe at any time, and in any context. */
void fwprof_count_call(uintptr_t site, uintptr_t callee);

/* Progress through a snapshot. All zeros is its start. */
struct fwprof_snapshot {
    uint32_t offset;   /* In bytes. */
    uint32_t slot_end; /* Of the slot that is being sent. */
    uint32_t records;
    uint32_t check;
};

/* Gives whole records, and 0 after the last. `room` is above FWPROF_SNAPSHOT_MAX_WORDS. */
size_t fwprof_snapshot_next(struct fwprof_snapshot *snapshot, uint32_t *words, size_t room);
/* The same for the stream's one reader. */
void fwprof_snapshot_rewind(void);
size_t fwprof_snapshot_read(uint32_t *words, size_t room);

#endif
