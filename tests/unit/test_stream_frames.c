/* The frame finder, and the strength of the frames' check. */
#include "unit.h"

#include "base/buffer.h"
#include "decode/stream/frames/framing.h"

#include <string.h>

struct findings {
    struct buffer words;
    struct buffer text;
};

static uint32_t next_random(uint32_t *state)
{
    return *state = fwprof_wire_check(*state, 0x1234567);
}

static enum status keep_frame(void *context, const struct frame *frame, struct error *err)
{
    (void)err;
    buffer_append(&((struct findings *)context)->words, frame->words, 4 * frame->count);
    return STATUS_OK;
}

static void keep_text(void *context, const uint8_t *data, size_t size)
{
    buffer_append(&((struct findings *)context)->text, data, size);
}

static void append_frame(struct buffer *stream, const uint32_t *payload, size_t count,
                         bool big_endian)
{
    uint32_t words[FRAME_MAX_BYTES / 4] = {FWPROF_FRAME_MAGIC |
                                           FWPROF_FRAME_RECORDS << FWPROF_FRAME_KIND_SHIFT |
                                           (uint32_t)count << FWPROF_FRAME_LENGTH_SHIFT};
    memcpy(words + FWPROF_FRAME_HEAD_WORDS, payload, 4 * count);
    count += FWPROF_FRAME_HEAD_WORDS;
    words[count] = FWPROF_CHECK_SEED;
    for (size_t i = 0; i < count; i++)
        words[count] = fwprof_wire_check(words[count], words[i]);
    uint8_t bytes[FRAME_MAX_BYTES];
    frame_words_to_bytes(words, count + 1, big_endian, bytes);
    buffer_append(stream, bytes, 4 * (count + 1));
}

static void assert_same(struct buffer *one, struct buffer *other)
{
    assert_int_equal(one->size, other->size);
    assert_memory_equal(one->data, other->data, one->size);
    buffer_free(one);
    buffer_free(other);
}

static void frames_and_text_come_back_in_pieces_of_any_size(void **unused)
{
    (void)unused;
    for (uint32_t seed = 0; seed < 60; seed++) {
        uint32_t state = seed;
        struct buffer stream = {0};
        struct findings sent = {0};
        for (unsigned i = 0; i < 20; i++) {
            uint32_t payload[FWPROF_FRAME_MAX_PAYLOAD];
            size_t count = 1 + next_random(&state) % FWPROF_FRAME_MAX_PAYLOAD;
            for (size_t k = 0; k < count; k++)
                payload[k] = k % 9 ? next_random(&state) : FWPROF_FRAME_MAGIC | 0x300;
            append_frame(&stream, payload, count, seed % 2);
            buffer_append(&sent.words, payload, 4 * count);
            static const char line[] = "\033[1mtemp\xc2\xb0 21\r\n";
            size_t length = next_random(&state) % sizeof line;
            buffer_append(&stream, line, length);
            buffer_append(&sent.text, line, length);
        }

        struct error err;
        struct findings found = {0};
        struct frame_finder finder = {&found, keep_frame, keep_text};
        for (size_t at = 0, size; at < stream.size; at += size) {
            size = 1 + next_random(&state) % (1 + seed * seed);
            size = size < stream.size - at ? size : stream.size - at;
            assert_ok(frame_finder_feed(&finder, stream.data + at, size, &err));
        }
        assert_ok(frame_finder_finish(&finder, &err));
        assert_false(finder.damaged);
        assert_same(&found.words, &sent.words);
        assert_same(&found.text, &sent.text);
        buffer_free(&stream);
    }
}

static unsigned count_bits(uint32_t word)
{
    unsigned count = 0;
    for (; word; word &= word - 1)
        count++;
    return count;
}

/*
 * Damage in one word escapes if damage in the next undoes it. For a flip of one bit, that should
 * hardly ever be a few bits too: by chance, three or fewer of 32 differ once in 780,000 times.
 */
static void a_flipped_bit_cannot_be_cancelled_by_a_few_more(void **unused)
{
    (void)unused;
    uint32_t state = 1;
    unsigned few = 0;
    for (unsigned trial = 0; trial < 20000; trial++) {
        uint32_t check = next_random(&state);
        for (unsigned bit = 0; bit < 32; bit++) {
            unsigned needed =
                count_bits(fwprof_wire_check(check, 0) ^ fwprof_wire_check(check, 1u << bit));
            assert_true(needed > 0);
            few += needed <= 3;
        }
    }
    assert_in_range(few, 0, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_and_text_come_back_in_pieces_of_any_size),
        cmocka_unit_test(a_flipped_bit_cannot_be_cancelled_by_a_few_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
