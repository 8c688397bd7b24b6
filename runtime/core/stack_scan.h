/*
 * Finds the blocks of a stack that have changed, and packs those of their words that unwinding can
 * need. The target keeps no copy of a stack, only two hashes of each block that the host holds.
 */
#ifndef FWPROF_STACK_SCAN_H
#define FWPROF_STACK_SCAN_H

#include "cores.h"

#include "../include/fwprof_stacks_format.h"

#define SCAN_MULTIPLIER FWPROF_BLOCK_MULTIPLIER
/* For `words`: matches a block only by chance. */
#define SCAN_NO_HASH SCAN_MULTIPLIER

/* struct fwprof_scan, for assembly. */
#define SCAN_LOW (9 * __SIZEOF_POINTER__)
#define SCAN_FLOOR (11 * __SIZEOF_POINTER__)

#ifndef __ASSEMBLER__
#include "port.h"

/* A hash of some values is h = h * SCAN_MULTIPLIER + value, from 0. */
struct fwprof_block_slot {
    uintptr_t words; /* Of all the block's words: while it holds, none need be looked at. */
    uintptr_t kept;  /* Of those that were kept, and then the mask: while it holds, none is sent. */
};

/* A port's assembly may rely on the order of the fields. */
struct fwprof_scan {
    uint8_t *out;
    uintptr_t skipped; /* Blocks that have not changed, since the last that was sent. */
    uint8_t *limit;    /* No block is sent with `out` here or above. */
    /*
     * Recent values lie below this, and the hashes of half as many recent blocks from here up; each
     * costs one byte. The values' number is a power of two, and `cache_bits` is minus it.
     */
    uintptr_t *cache_end;
    intptr_t cache_bits;
    /* What values are coded against. */
    uintptr_t code;
    uintptr_t data;
    uintptr_t top;
    const uintptr_t *end;
    /*
     * A word is kept if it is from `low` to `high`, as a saved frame pointer would be, or if it has
     * the form of a return address and is `floor` or more. `low` holds for the first block; a later
     * one's is its own address.
     */
    uintptr_t low;
    uintptr_t high;
    uintptr_t floor;
};

/*
 * Packs the blocks up to `scan->end`, which have the slots from `slot` on, and gives the first slot
 * that it did not get to. `from` is word number `first` of a block that is taken as changed.
 */
struct fwprof_block_slot *fwprof_scan_blocks(struct fwprof_scan *scan, const uintptr_t *from,
                                             unsigned first, struct fwprof_block_slot *slot);
/* Sends `skipped`, and makes it 0. */
void fwprof_put_skipped(struct fwprof_scan *scan);
/* Each gives the next place. */
uint8_t *fwprof_put_value(const struct fwprof_scan *scan, uint8_t *out, uintptr_t value);
uint8_t *fwprof_put_literal(const struct fwprof_scan *scan, uint8_t *out, uintptr_t value);

/* With FWPROF_PORT_SCAN_LOOPS: the hash of a whole block, and the words to keep, from bit 0 up. */
uintptr_t fwprof_port_hash_block(const uintptr_t *words);
unsigned fwprof_port_pick_words(const struct fwprof_scan *scan, const uintptr_t *words,
                                unsigned count);

/* Where aligned pointers are kept, the lowest bits alone would leave most of the cache unused. */
#define FWPROF_SCAN_FOLDS (FWPROF_PORT_IS_RETURN_ADDRESS(0x100u))

#define CHECK_SCAN(field, offset) \
    typedef char check_##offset[offsetof(struct fwprof_scan, field) == (offset) ? 1 : -1]
CHECK_SCAN(low, SCAN_LOW);
CHECK_SCAN(floor, SCAN_FLOOR);
#endif

#endif
