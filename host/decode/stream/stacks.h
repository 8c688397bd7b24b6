/* Unwinds the registers and stack copies that samples of the stream carry. */
#ifndef DECODE_STREAM_STACKS_H
#define DECODE_STREAM_STACKS_H

#include "event/sink.h"
#include "unwind/unwind.h"

/* Set `image`, and zero the rest. */
struct stream_stacks {
    struct image *image;
    struct unwind_result result;

    uint64_t count;
    uint64_t too_deep;    /* Cut short because the copy was. */
    uint64_t without_top; /* Not copied at all. */
    uint64_t stuck;       /* Cut short for the reason below. */
    enum unwind_end reason;
    uint64_t wanted_bytes; /* The deepest of those that were too deep. */
};

/* What follows the PC in a sample's record. */
struct stack_copy {
    const uint32_t *words;
    size_t count;
    unsigned pieces;
};

/* Fills `result`. A copy that is missing or malformed gives the PC alone, cut short. */
enum status stream_stacks_unwind(struct stream_stacks *stacks, uint64_t pc, unsigned interrupt,
                                 struct stack_copy copy, struct error *err);
/* Warns of the stacks that were cut short, if any were. */
enum status stream_stacks_warn(const struct stream_stacks *stacks, struct sink *sink,
                               struct error *err);

#endif
