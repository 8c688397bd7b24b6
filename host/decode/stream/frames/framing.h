/* Finds the frames of the runtime's stream among log text and damage, and repairs what it can. */
#ifndef DECODE_STREAM_FRAMES_FRAMING_H
#define DECODE_STREAM_FRAMES_FRAMING_H

#include "decode/stream/frames/translation.h"
#include "fwprof_wire.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    FRAME_MAX_BYTES = 4 * (FWPROF_FRAME_MAX_PAYLOAD + FWPROF_FRAME_OVERHEAD_WORDS),
    /* On the wire, where a translation may have expanded every byte, with room to look ahead. */
    FRAME_MAX_SPAN = TRANSLATION_MOST_BYTES * (FRAME_MAX_BYTES + 1),
    FRAME_SEQUENCE_MASK = 0xffffff,
    /* Among damaged bytes, only so many printable ones in a row count as log text. */
    FRAME_TEXT_RUN = 8,
};

/* One that has passed its check. */
struct frame {
    bool big_endian;
    bool is_of_several; /* Its runtime serves several cores, so that its check says which. */
    uint8_t core;
    unsigned kind;
    unsigned downsampling; /* Bits 22-16 of the first word. */
    uint32_t sequence;
    size_t continued; /* Words that finish a record of an earlier frame. */
    size_t count;
    uint32_t words[FWPROF_FRAME_MAX_PAYLOAD]; /* The payload, in the host's byte order. */
};

/* Set the first three fields, and zero the rest. It allocates nothing. */
struct frame_finder {
    void *context;
    enum status (*frame)(void *context, const struct frame *frame, struct error *err);
    void (*text)(void *context, const uint8_t *data, size_t size);

    uint64_t text_bytes;
    uint64_t damaged_frames; /* Places that began like a frame, and were none as they stood. */
    struct translation_evidence translations;
    size_t repair_effort; /* Spent in vain since the last sound frame. */
    bool damaged;         /* Since the last frame, something began like a frame, or was not text. */
    bool is_of_one_core;  /* So said the last header. */
    bool in_junk;
    uint8_t run[FRAME_TEXT_RUN];
    size_t run_size;
    uint8_t pending[2 * FRAME_MAX_SPAN];
    size_t pending_size;
};

/* Stops at the first status of `frame` that is not STATUS_OK. */
enum status frame_finder_feed(struct frame_finder *finder, const uint8_t *data, size_t size,
                              struct error *err);
/* Gives up on a frame that has only begun, and looks for others inside it. */
enum status frame_finder_finish(struct frame_finder *finder, struct error *err);

/* Whether frames began, and no zero byte came, though every header has many. */
bool frame_finder_lacks_zeros(const struct frame_finder *finder);

/* Stores words as the target's memory held them. */
void frame_words_to_bytes(const uint32_t *words, size_t count, bool big_endian, uint8_t *bytes);

#endif
