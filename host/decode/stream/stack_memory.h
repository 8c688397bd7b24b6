/* What a sample of the stream tells of the registers and the stacks, in either of its forms. */
#ifndef DECODE_STREAM_STACK_MEMORY_H
#define DECODE_STREAM_STACK_MEMORY_H

#include "base/vector.h"
#include "image/image.h"

enum {
    STACK_MAX_PIECES = 3
};

struct stack_word {
    uint64_t address;
    uint64_t value;
};

/* By rising address. */
struct stack_words {
    VECTOR(struct stack_word) list;
};

/* One stack, known from `sp` up to `known_end`. */
struct stack_piece {
    uint64_t sp;
    uint64_t known_end;
    uint64_t top;
    bool lacked_room;     /* It ends early for that reason, and not for `stack_bytes`. */
    const uint32_t *copy; /* Borrowed. Where it is null, a word is in one of these, or else 0. */
    struct stack_words kept;
    struct stack_words singles;
};

/* All zeros is an empty one. */
struct stack_memory {
    const struct image_info *info;
    struct registers registers; /* Only the general ones. */
    unsigned count;             /* 0 where the top of the stack is not known. */
    /* The stack that is in use; under a handler, the task's; in a system call, its caller's. */
    struct stack_piece pieces[STACK_MAX_PIECES];
    bool switching; /* There is no second piece, because the handler is between two tasks. */
};

void stack_memory_free(struct stack_memory *memory);
/* Forgets the last sample. */
void stack_memory_clear(struct stack_memory *memory, const struct image_info *info);
/* Null if there are as many as there can be. */
struct stack_piece *stack_memory_add_piece(struct stack_memory *memory, uint64_t sp, uint64_t top);
/* Takes the words after the PC in the record of a whole copy. A malformed one gives no piece. */
void stack_memory_take_copy(struct stack_memory *memory, const uint32_t *words, size_t count,
                            unsigned pieces);
/* For a struct memory_reader. */
bool stack_memory_read(void *memory, uint64_t address, void *data, size_t size);

#endif
