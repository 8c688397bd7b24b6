/* Reads packed stacks (docs/internals/stack-format.md), by keeping the target's tables too. */
#ifndef DECODE_STREAM_STACK_UNPACKER_H
#define DECODE_STREAM_STACK_UNPACKER_H

#include "decode/stream/stack_memory.h"
#include "fwprof_stacks_format.h"

/* A word that was not kept is 0. */
struct stack_block {
    uint64_t words[FWPROF_BLOCK_WORDS];
};

struct stack_extent {
    uint64_t top;
    uint64_t words;
    unsigned base;
};

/* All zeros is one that waits for a whole sample. It allocates nothing. */
struct stack_unpacker {
    bool in_step;    /* Every record since a whole sample has been read. */
    bool unfinished; /* A sample waits for its next record. */

    /* Since the last whole sample. */
    unsigned slot_mask;
    unsigned cache_mask;
    bool folded;
    unsigned first_register;
    unsigned register_count;
    uint64_t code;
    uint64_t data;
    uint64_t cache[FWPROF_MOST_CACHED_VALUES];
    struct stack_block slots[FWPROF_MOST_BLOCK_SLOTS];
    struct stack_block known_blocks[FWPROF_MOST_CACHED_VALUES / 2];
    struct stack_block registers;

    /* Of the last sample. */
    uint32_t context;
    uint64_t pc;
    struct stack_extent stack;
    struct stack_block single_registers; /* Where not 0, these count instead. */
    uint64_t bytes;                      /* Of its records so far. */

    /* How far that sample has been read. */
    struct stack_extent current;
    bool at_registers;
    uint64_t blocks_left;
    bool closed; /* No more of it can come. */
};

enum unpack_result {
    UNPACK_SAMPLE,     /* `memory` holds the next sample. */
    UNPACK_UNFINISHED, /* More of it is to come. */
    UNPACK_UNUSABLE,   /* It rests on a record that was lost, or is malformed. */
    UNPACK_NO_MEMORY,
};

/*
 * Reads a record's words, given the argument in its head; `begins` is false for one that goes on
 * with a sample. `memory` must be the same each time, and have its `info`.
 */
enum unpack_result stack_unpack(struct stack_unpacker *unpacker, bool begins, unsigned argument,
                                const uint32_t *words, size_t count, struct stack_memory *memory);
/* Records were lost. */
void stack_unpacker_break(struct stack_unpacker *unpacker);

#endif
