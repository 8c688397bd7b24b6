#include "decode/swo/tpiu.h"

#include <stdbool.h>

/* Neither can occur in a frame, where 0xff in an even place would select a reserved stream. */
#define FULL_SYNC UINT32_C(0xffffff7f)
#define HALF_SYNC UINT32_C(0xff7f)

enum {
    FLAGS_AT = TPIU_FRAME_SIZE - 1
};

/* An even byte is data whose low bit is among the flags, or else it selects a stream. */
static size_t unpack(struct tpiu *tpiu, struct tpiu_byte *bytes)
{
    size_t count = 0;
    for (size_t at = 0; at < FLAGS_AT; at += 2) {
        uint8_t even = tpiu->frame[at];
        bool flag = tpiu->frame[FLAGS_AT] >> at / 2 & 1;
        uint8_t before = tpiu->stream;
        if (even & 1)
            tpiu->stream = even >> 1;
        else
            bytes[count++] = (struct tpiu_byte){before, (uint8_t)(even | flag)};
        /* For a selection, the flag delays it by one byte. */
        if (at + 1 < FLAGS_AT)
            bytes[count++] = (struct tpiu_byte){flag ? before : tpiu->stream, tpiu->frame[at + 1]};
    }
    return count;
}

size_t tpiu_push(struct tpiu *tpiu, uint8_t byte, struct tpiu_byte bytes[TPIU_FRAME_SIZE])
{
    tpiu->recent = tpiu->recent << 8 | byte;
    tpiu->frame[tpiu->used++] = byte;
    if (tpiu->recent == FULL_SYNC)
        tpiu->used = 0;
    else if (tpiu->used % 2 == 0 && (tpiu->recent & UINT16_MAX) == HALF_SYNC)
        tpiu->used -= 2;
    if (tpiu->used < TPIU_FRAME_SIZE)
        return 0;
    tpiu->used = 0;
    return unpack(tpiu, bytes);
}
