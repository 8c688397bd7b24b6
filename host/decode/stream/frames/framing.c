#include "decode/stream/frames/framing.h"

#include <string.h>

enum {
    MAGIC_LOW = FWPROF_FRAME_MAGIC & 0xff,
    MAGIC_HIGH = FWPROF_FRAME_MAGIC >> 24,
    FIRST_BYTE_NOT_IN_UTF8 = 0xf5,
    TELLING_FRAMES = 2,
    /* Trying every place for a lost byte costs the square of a frame's size. This bounds the sum.
     */
    MAX_REPAIR_EFFORT = 16 * FRAME_MAX_BYTES * FRAME_MAX_BYTES,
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

/* The size in bytes of the frame that the four at `start` would begin, or 0. */
static size_t frame_size_at(const uint8_t *start)
{
    uint32_t word = load_word(start, start[0] == MAGIC_HIGH);
    size_t count = word >> FWPROF_FRAME_LENGTH_SHIFT & 0xff;
    bool begins = (word & FWPROF_FRAME_MAGIC_MASK) == FWPROF_FRAME_MAGIC && count;
    return begins ? 4 * (count + FWPROF_FRAME_OVERHEAD_WORDS) : 0;
}

static bool passes_check(struct frame *frame, uint32_t check, uint32_t sent)
{
    frame->is_of_several = check != sent;
    frame->core = 0;
    while (frame->is_of_several && fwprof_wire_sign(check, frame->core) != sent) {
        if (++frame->core == FWPROF_MAX_CORES)
            return false;
    }
    return !frame->is_of_several || frame->kind != FWPROF_FRAME_HEADER ||
           (frame->count > FWPROF_HEADER_FORMAT &&
            (uint8_t)(frame->words[FWPROF_HEADER_FORMAT] >> 16) == frame->core);
}

/* `data` begins with one of the two magic bytes. Sets `*span` to the size of a whole frame. */
static enum verdict parse_frame(const uint8_t *data, size_t size, struct frame *frame, size_t *span)
{
    if (size < 4)
        return UNFINISHED;
    *span = frame_size_at(data);
    if (*span == 0)
        return NOT_A_FRAME;
    if (size < *span)
        return UNFINISHED;
    bool big_endian = data[0] == MAGIC_HIGH;
    uint32_t start = load_word(data, big_endian);
    frame->count = *span / 4 - FWPROF_FRAME_OVERHEAD_WORDS;

    uint32_t place = load_word(data + 4, big_endian);
    const uint8_t *payload = data + (size_t)4 * FWPROF_FRAME_HEAD_WORDS;
    uint32_t check = fwprof_wire_check(fwprof_wire_check(FWPROF_CHECK_SEED, start), place);
    /* Two calls, so that each loop is compiled for one byte order. */
    check = big_endian ? load_payload(payload, true, check, frame)
                       : load_payload(payload, false, check, frame);
    frame->big_endian = big_endian;
    frame->kind = start >> FWPROF_FRAME_KIND_SHIFT & 0xf;
    frame->downsampling = start >> FWPROF_FRAME_DOWNSAMPLING_SHIFT & 0x7f;
    frame->sequence = place >> FWPROF_FRAME_SEQUENCE_SHIFT;
    frame->continued = place & 0xff;
    bool sound = passes_check(frame, check, load_word(payload + 4 * frame->count, big_endian));
    return sound && frame->continued <= frame->count ? WHOLE : NOT_A_FRAME;
}

static enum verdict undo_expansion(enum translation translation, const uint8_t *data, size_t size,
                                   bool last, struct frame *frame, size_t *span)
{
    uint8_t restored[FRAME_MAX_BYTES];
    size_t count = 4;
    *span = translation_undo(translation, data, size, restored, &count);
    if (count == 4 && (count = frame_size_at(restored)) > 0)
        *span = translation_undo(translation, data, size, restored, &count);
    /* The last bytes may be the start of an expansion. */
    if (*span + TRANSLATION_MOST_BYTES - 1 > size && !last)
        return UNFINISHED;
    size_t ignored;
    return parse_frame(restored, count, frame, &ignored) == WHOLE ? WHOLE : NOT_A_FRAME;
}

/* Tries `byte` at each of the first `places`, before the byte there or in place of `becomes`. */
static bool restore_byte(uint8_t byte, int becomes, const uint8_t *data, size_t size, size_t places,
                         struct frame *frame, size_t *span)
{
    uint8_t trial[FRAME_MAX_BYTES + 1];
    size_t added = becomes < 0;
    size = size < FRAME_MAX_BYTES ? size : FRAME_MAX_BYTES;
    memcpy(trial + added, data, size);
    for (size_t at = 1; at < places && at < size + added; at++) {
        trial[at - 1] = data[at - 1];
        if (!added && data[at] != becomes)
            continue;
        trial[at] = byte;
        if (parse_frame(trial, size + added, frame, span) == WHOLE) {
            *span -= added;
            return true;
        }
    }
    return false;
}

static bool undo_loss(struct frame_finder *finder, enum translation translation,
                      const uint8_t *data, size_t size, struct frame *frame, size_t *span)
{
    const struct byte_loss *loss = translation_loss(translation);
    /* Where the start word looks wrong, the byte can only be missing from that. */
    size_t places = frame_size_at(data) ? frame_size_at(data) : 3;
    if (finder->repair_effort > MAX_REPAIR_EFFORT ||
        !translation_is_possible(&finder->translations, translation))
        return false;
    finder->repair_effort += places * places;
    for (unsigned i = 0; i < loss->count; i++) {
        if (restore_byte(loss->lost[i], loss->becomes, data, size, places, frame, span))
            return true;
    }
    return false;
}

/* The most bytes that the frame at `data` can have, if it lost one; 0 where none can begin there.
 */
static size_t size_with_loss(const uint8_t *data)
{
    uint8_t last_magic = data[0] == MAGIC_LOW ? MAGIC_HIGH : MAGIC_LOW;
    bool length_is_doubtful = data[1] == '\n' || data[2] == '\n';
    if (frame_size_at(data))
        return frame_size_at(data) + (length_is_doubtful ? 4 * ('\r' - '\n') : 0);
    return data[2] == last_magic ? FRAME_MAX_BYTES : 0;
}

/* For what began with a magic byte, and is no frame as it stands. */
static enum verdict repair_frame(struct frame_finder *finder, const uint8_t *data, size_t size,
                                 bool last, struct frame *frame, size_t *span)
{
    if (size < 4)
        return NOT_A_FRAME;
    size_t reach = size_with_loss(data);
    if (!last && size < reach)
        return UNFINISHED;
    enum verdict verdict = NOT_A_FRAME;
    for (enum translation each = 0; verdict == NOT_A_FRAME && each < TRANSLATION_COUNT; each++) {
        if (each < TRANSLATION_FIRST_LOSSY)
            verdict = undo_expansion(each, data, size, last, frame, span);
        else if (reach && undo_loss(finder, each, data, size < reach ? size : reach, frame, span))
            verdict = WHOLE;
        finder->translations.repairs[each] += verdict == WHOLE;
    }
    finder->damaged_frames += verdict == WHOLE || (verdict == NOT_A_FRAME && reach);
    return verdict;
}

static enum verdict find_frame(struct frame_finder *finder, const uint8_t *data, size_t size,
                               bool last, struct frame *frame, size_t *span)
{
    enum verdict verdict = NOT_A_FRAME;
    if (data[0] == MAGIC_LOW || data[0] == MAGIC_HIGH) {
        verdict = parse_frame(data, size, frame, span);
        if (verdict == NOT_A_FRAME || (verdict == UNFINISHED && last))
            verdict = repair_frame(finder, data, size, last, frame, span);
    }
    /* So that one core's stream keeps all the strength of its check. */
    if (verdict == WHOLE && frame->kind == FWPROF_FRAME_HEADER)
        finder->is_of_one_core = !frame->is_of_several;
    else if (verdict == WHOLE && frame->is_of_several && finder->is_of_one_core)
        verdict = NOT_A_FRAME;
    if (verdict == WHOLE)
        finder->repair_effort = 0;
    else
        *span = verdict == NOT_A_FRAME;
    /* A sound stream never pays for this. */
    for (size_t i = 0; finder->damaged_frames && i < *span; i++)
        finder->translations.seen[data[i]] = true;
    return verdict;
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
        size_t span;
        enum verdict verdict = find_frame(finder, data + at, size - at, last, &frame, &span);
        if (verdict == UNFINISHED)
            break;
        if (verdict != WHOLE) {
            at++;
            continue;
        }
        sift(finder, data + between, at - between);
        finder->in_junk = finder->damaged = false;
        between = at += span;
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
        size_t added = size < FRAME_MAX_SPAN ? size : FRAME_MAX_SPAN;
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

bool frame_finder_lacks_zeros(const struct frame_finder *finder)
{
    return finder->damaged_frames >= TELLING_FRAMES && !finder->translations.seen[0];
}

enum status frame_finder_finish(struct frame_finder *finder, struct error *err)
{
    size_t used = 0;
    size_t held = finder->pending_size;
    finder->pending_size = 0;
    return scan(finder, finder->pending, held, true, &used, err);
}
