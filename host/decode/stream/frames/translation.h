/*
 * What terminals, telnet and text-mode files do to binary data. Such damage depends on the content,
 * so that all the samples of one function can vanish. A frame's check proves a repair.
 */
#ifndef DECODE_STREAM_FRAMES_TRANSLATION_H
#define DECODE_STREAM_FRAMES_TRANSLATION_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum translation {
    /* These add bytes, and can always be undone. */
    TRANSLATION_LF_TO_CRLF,
    TRANSLATION_LF_TO_CRCRLF,
    TRANSLATION_CR_TO_CRLF,
    TRANSLATION_TELNET,
    /* These lose information, and can be undone only in a frame that had one such byte. */
    TRANSLATION_CR_TO_LF,
    TRANSLATION_LF_TO_CR,
    TRANSLATION_CR_STRIPPED,
    TRANSLATION_FLOW_CONTROL,
    TRANSLATION_LINE_EDITING,
    TRANSLATION_COUNT,
    TRANSLATION_FIRST_LOSSY = TRANSLATION_CR_TO_LF,
};

enum {
    TRANSLATION_MOST_BYTES = 3 /* That one byte becomes. */
};

/* What a stream has shown of translations. All zeros is nothing. */
struct translation_evidence {
    uint64_t repairs[TRANSLATION_COUNT];
    bool seen[UINT8_MAX + 1]; /* The bytes that came whole, since the first damage. */
};

/*
 * Copies `data` to `restored` without the bytes that one of the first kind added, until `*size`
 * bytes are there, or else sets `*size` to how many are. Gives the bytes of `data` that it used.
 */
size_t translation_undo(enum translation translation, const uint8_t *data, size_t data_size,
                        uint8_t *restored, size_t *size);

/* What one of the second kind does: any of the `lost` bytes goes, or becomes another. */
struct byte_loss {
    uint8_t lost[2];
    unsigned count;
    int becomes; /* -1 for nothing. */
};

const struct byte_loss *translation_loss(enum translation translation);
/* Whether one of the second kind may be at work, because none of its bytes has come. */
bool translation_is_possible(const struct translation_evidence *evidence,
                             enum translation translation);

/*
 * The sentence for the user; false where there is nothing to say.
 * `lost_frames` are those that no repair brought back.
 */
bool translation_explain(const struct translation_evidence *evidence, uint64_t lost_frames,
                         struct error *text);

#endif
