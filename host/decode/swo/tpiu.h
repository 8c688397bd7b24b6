/* The trace formatter's frames, which interleave streams (CoreSight architecture, chapter D4). */
#ifndef DECODE_SWO_TPIU_H
#define DECODE_SWO_TPIU_H

#include <stddef.h>
#include <stdint.h>

enum {
    TPIU_FRAME_SIZE = 16,
    TPIU_STREAM_COUNT = 128,
    /* Stream 0 is padding, and those after this are reserved. */
    TPIU_LAST_STREAM = 0x6f,
};

/* All zeros is one at the start of a frame, and in no stream yet. */
struct tpiu {
    uint8_t frame[TPIU_FRAME_SIZE];
    uint8_t used;
    uint8_t stream;
    uint32_t recent; /* The last four bytes, the newest in the low bits. */
};

struct tpiu_byte {
    uint8_t stream;
    uint8_t value;
};

/* At the end of a frame, fills `bytes` with its data and gives their number; otherwise 0. */
size_t tpiu_push(struct tpiu *tpiu, uint8_t byte, struct tpiu_byte bytes[TPIU_FRAME_SIZE]);

#endif
