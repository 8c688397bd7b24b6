#include "decode/stream/framing.h"

#include <string.h>

enum {
    MAGIC_LOW = FWPROF_FRAME_MAGIC & 0xff,
    MAGIC_HIGH = FWPROF_FRAME_MAGIC >> 24,
    FIRST_BYTE_NOT_IN_UTF8 = 0xf5,
};

enum verdict {
    NOT_A_FRAME,
    UNFINISHED,
    WHOLE,
};

static inline uint32_t load_word(const uint8_t *bytes, bool big_endian)
{
    uint32_t first = bytes[0];
    uint32_t second = bytes[1];
    uint32_t third = bytes[2];
    uint32_t fourth = bytes[3];
    return big_endian ? first << 24 | second << 16 | third << 8 | fourth
                      : fourth << 24 | third << 16 | second << 8 | first;
}

void frame_words_to_bytes(const uint32_t *words, size_t count, bool big_endian, uint8_t *bytes)
{
    for (size_t i = 0; i < 4 * count; i++)
        bytes[i] = (uint8_t)(words[i / 4] >> 8 * (big_endian ? 3 - i % 4 : i % 4));
}

static inline uint32_t load_payload(const uint8_t *data, bool big_endian, uint32_t check,
                                    struct frame *frame)
{
    for (size_t i = 0; i < frame->count; i++) {
        frame->words[i] = load_word(data + 4 * i, big_endian);
        check = fwprof_wire_check(check, frame->words[i]);
    }
    return check;
}

/* `data` begins with one of the two magic bytes. */
static enum verdict parse_frame(const uint8_t *data, size_t size, struct frame *frame)
{
    if (size < 4)
        return UNFINISHED;
    bool big_endian = data[0] == MAGIC_HIGH;
    uint32_t start = load_word(data, big_endian);
    frame->count = start >> FWPROF_FRAME_LENGTH_SHIFT & 0xff;
    if ((start & FWPROF_FRAME_MAGIC_MASK) != FWPROF_FRAME_MAGIC || frame->count == 0)
        return NOT_A_FRAME;
    if (size < 4 * (frame->count + FWPROF_FRAME_OVERHEAD_WORDS))
        return UNFINISHED;

    uint32_t place = load_word(data + 4, big_endian);
    const uint8_t *payload = data + (size_t)4 * FWPROF_FRAME_HEAD_WORDS;
    uint32_t check = fwprof_wire_check(fwprof_wire_check(FWPROF_CHECK_SEED, start), place);
    /* Two calls, so that each loop is compiled for one byte order. */
    check = big_endian ? load_payload(payload, true, check, frame)
                       : load_payload(payload, false, check, frame);
    frame->big_endian = big_endian;
    frame->kind = start >> FWPROF_FRAME_KIND_SHIFT & 0xf;
    frame->thinning = start >> FWPROF_FRAME_THINNING_SHIFT & 0xf;
    frame->sequence = place >> FWPROF_FRAME_SEQUENCE_SHIFT;
    frame->continued = place & 0xff;
    bool sound = check == load_word(payload + 4 * frame->count, big_endian);
    return sound && frame->continued <= frame->count ? WHOLE : NOT_A_FRAME;
}

static bool is_text(uint8_t byte)
{
    if (byte < ' ')
        return byte == '\n' || byte == '\r' || byte == '\t' || byte == '\033';
    return byte < FIRST_BYTE_NOT_IN_UTF8;
}

static void pass_text(struct frame_finder *finder, const uint8_t *data, size_t size)
{
    finder->text_bytes += size;
    if (size && finder->text)
        finder->text(finder->context, data, size);
}

/* Passes on the text among bytes that are in no frame, and keeps broken frames off the terminal. */
static void sift(struct frame_finder *finder, const uint8_t *data, size_t size)
{
    size_t begun = 0;
    for (size_t i = 0; i < size; i++) {
        if (!is_text(data[i])) {
            if (!finder->in_junk)
                pass_text(finder, data + begun, i - begun);
            finder->in_junk = finder->damaged = true;
            finder->run_size = 0;
        } else if (finder->in_junk) {
            finder->run[finder->run_size++] = data[i];
            if (finder->run_size == FRAME_TEXT_RUN) {
                pass_text(finder, finder->run, FRAME_TEXT_RUN);
                finder->in_junk = false;
                begun = i + 1;
            }
        }
    }
    if (!finder->in_junk)
        pass_text(finder, data + begun, size - begun);
}

/* Uses the bytes up to a frame that is unfinished, unless this is the `last` of the input. */
static enum status scan(struct frame_finder *finder, const uint8_t *data, size_t size, bool last,
                        size_t *used, struct error *err)
{
    struct frame frame;
    size_t between = 0;
    size_t at = 0;
    while (at < size) {
        enum verdict verdict = NOT_A_FRAME;
        if (data[at] == MAGIC_LOW || data[at] == MAGIC_HIGH)
            verdict = parse_frame(data + at, size - at, &frame);
        if (verdict == UNFINISHED && !last)
            break;
        if (verdict != WHOLE) {
            at++;
            continue;
        }
        sift(finder, data + between, at - between);
        finder->in_junk = finder->damaged = false;
        between = at += 4 * (frame.count + FWPROF_FRAME_OVERHEAD_WORDS);
        enum status status = finder->frame(finder->context, &frame, err);
        if (status != STATUS_OK)
            return status;
    }
    sift(finder, data + between, at - between);
    *used = at;
    return STATUS_OK;
}

enum status frame_finder_feed(struct frame_finder *finder, const uint8_t *data, size_t size,
                              struct error *err)
{
    size_t used = 0;
    size_t held = finder->pending_size;
    if (held) {
        /* With one more frame's worth of bytes, every frame that began in those held can end. */
        size_t added = size < FRAME_MAX_BYTES ? size : FRAME_MAX_BYTES;
        memcpy(finder->pending + held, data, added);
        finder->pending_size = 0;
        enum status status = scan(finder, finder->pending, held + added, false, &used, err);
        if (status != STATUS_OK)
            return status;
        if (added == size) {
            finder->pending_size = held + added - used;
            memmove(finder->pending, finder->pending + used, finder->pending_size);
            return STATUS_OK;
        }
        data += used - held;
        size -= used - held;
    }
    enum status status = scan(finder, data, size, false, &used, err);
    if (status == STATUS_OK && used < size) {
        finder->pending_size = size - used;
        memcpy(finder->pending, data + used, finder->pending_size);
    }
    return status;
}

enum status frame_finder_finish(struct frame_finder *finder, struct error *err)
{
    size_t used = 0;
    size_t held = finder->pending_size;
    finder->pending_size = 0;
    return scan(finder, finder->pending, held, true, &used, err);
}
