/* Unwinds the registers and stacks that samples of the stream carry, and says why any is short. */
#ifndef DECODE_STREAM_STACKS_H
#define DECODE_STREAM_STACKS_H

#include "base/map.h"
#include "decode/stream/stack_unpacker.h"
#include "event/sink.h"
#include "unwind/unwind.h"

enum cut_cause {
    CUT_PAST_LIMIT,
    CUT_NO_ROOM,
    CUT_NO_TOP,
    CUT_NO_TASK_TOP,
    CUT_PAST_TOP,
    CUT_NO_RULE,
    CUT_NO_REGISTER,
    CUT_CORRUPT,
    CUT_TOO_DEEP,
    CUT_CAUSE_COUNT
};

struct cut_stacks {
    uint64_t count;
    uint64_t wanted_bytes; /* For a setting that would have spared them all. */
    uint64_t place;        /* The outermost frame of one that ends in the commonest function, */
    uint32_t at_place;     /* and how many do. */
};

/* Set `image`, and zero the rest. */
struct stream_stacks {
    struct image *image;
    struct stack_unpacker unpacker;
    struct stack_memory memory;
    struct unwind_result result;

    /* A packed sample of this run has been read. Those before it are not lost, only early. */
    bool joined;
    uint64_t count;
    struct cut_stacks cut[CUT_CAUSE_COUNT];
    struct map places; /* Counts, by cause and function. */
};

void stream_stacks_close(struct stream_stacks *stacks);

/* Takes the words after the PC in the record of a whole copy, and borrows them until the unwind. */
void stream_stacks_take_copy(struct stream_stacks *stacks, const uint32_t *words, size_t count,
                             unsigned pieces);
/*
 * Takes a record of a packed stack, head and all; each must come, wanted or not. A sample's PC and
 * context are then in `unpacker`. Adds the samples that cannot be used to `lost`.
 */
enum unpack_result stream_stacks_take_packed(struct stream_stacks *stacks, const uint32_t *record,
                                             uint64_t *lost);
/* Frames were lost. True if that cut a sample in two. */
bool stream_stacks_break(struct stream_stacks *stacks);

/* Fills `result` from what was last taken. With no stack, that is the PC alone, cut short. */
enum status stream_stacks_unwind(struct stream_stacks *stacks, uint64_t pc, unsigned interrupt,
                                 bool in_task, struct error *err);
/* Warns of the stacks that were cut short, if any were. */
enum status stream_stacks_warn(const struct stream_stacks *stacks, struct sink *sink,
                               struct error *err);

#endif
