/*
 * The stream decoder. The first byte gives the size of the pieces that are fed, and if it is odd,
 * every frame first gets the right check, so that mutations reach what lies behind it. A small
 * number in its place makes the frame that core's.
 */
#include "importing.h"

#include "base/cursor.h"
#include "decode/stream/frames/framing.h"
#include "decode/stream/stream.h"
#include "image/image.h"

#include <string.h>

static void mend_checks(uint8_t *data, size_t size)
{
    for (size_t at = 0; at + 4 <= size; at++) {
        uint32_t start = (uint32_t)bytes_load(data + at, 4, false);
        size_t words = FWPROF_FRAME_HEAD_WORDS + (start >> FWPROF_FRAME_LENGTH_SHIFT & 0xff);
        if ((start & FWPROF_FRAME_MAGIC_MASK) != FWPROF_FRAME_MAGIC || 4 * words + 4 > size - at)
            continue;
        uint32_t check = FWPROF_CHECK_SEED;
        for (; words; words--, at += 4)
            check = fwprof_wire_check(check, (uint32_t)bytes_load(data + at, 4, false));
        uint64_t core = bytes_load(data + at, 4, false);
        if (core < FWPROF_MAX_CORES)
            check = fwprof_wire_sign(check, (uint32_t)core);
        frame_words_to_bytes(&check, 1, false, data + at);
        at += 3;
    }
}

/* Gives the total, which must not depend on the size of the pieces. */
static uint64_t decode(struct image *image, const uint8_t *data, size_t size, size_t piece)
{
    struct error err;
    struct sink sink = empty_sink(image, 4);
    struct stream_decoder *decoder;
    if (stream_decoder_create(&sink, 0, &decoder, &err) != STATUS_OK)
        abort();
    enum status status = STATUS_OK;
    for (size_t at = 0; status == STATUS_OK && at < size; at += piece)
        status =
            stream_decoder_feed(decoder, data + at, size - at < piece ? size - at : piece, &err);
    if (status == STATUS_OK)
        stream_decoder_finish(decoder, true, &err);
    uint64_t total = profile_of(&sink)->total;
    stream_decoder_free(decoder);
    profile_free(profile_of(&sink));
    return total;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct image *image;
    struct error err;
    if (!image && image_open(PROJECT_ROOT "/tests/fixtures/stream-v1.elf", &image, &err))
        abort();
    uint8_t *copy = size > 1 ? malloc(size - 1) : NULL;
    if (!copy)
        return 0;
    memcpy(copy, data + 1, --size);
    if (data[0] & 1)
        mend_checks(copy, size);
    stream_probe(copy, size);
    if (decode(image, copy, size, size) != decode(image, copy, size, 1 + data[0] / 2 * 13u))
        abort();
    free(copy);
    return 0;
}
