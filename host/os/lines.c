#include "os/lines.h"

#include "base/cursor.h"

#include <string.h>
#include <utf8proc.h>

enum {
    ESCAPE = 0x1b,
    BELL = 0x07,
    TELLING_SIZE = 12,     /* So many bytes of ASCII text tell how they were saved. */
    LONGEST_CHARACTER = 4, /* In either encoding. */
    FIRST_SURROGATE = 0xd800,
    SECOND_SURROGATE = 0xdc00,
    SURROGATE_BITS = 0x3ff,
    REPLACEMENT_CHARACTER = 0xfffd,
};

static const char utf8_mark[] = "\xef\xbb\xbf";

/* Whether the bytes are ASCII text, each character of `width` bytes having its value at `place`. */
static bool is_ascii(const uint8_t *bytes, size_t width, size_t place)
{
    for (size_t i = 0; i < TELLING_SIZE; i++) {
        bool is_text =
            (bytes[i] >= ' ' && bytes[i] <= '~') || (bytes[i] >= '\t' && bytes[i] <= '\r');
        if (i % width == place ? !is_text : bytes[i] != 0)
            return false;
    }
    return true;
}

/*
 * A byte-order mark decides, or else the first run of ASCII. UTF-16 that is too
 * short to tell reads well as bytes, because zeros are left out.
 */
static enum lines_encoding encoding_of(const uint8_t *bytes, size_t size)
{
    if (size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0)
        return LINES_UTF16_LITTLE;
    if (size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0)
        return LINES_UTF16_BIG;
    for (size_t at = 0; at + TELLING_SIZE <= size && !is_ascii(bytes + at, 1, 0); at++) {
        if (at % 2 == 0 && is_ascii(bytes + at, 2, 0))
            return LINES_UTF16_LITTLE;
        if (at % 2 == 0 && is_ascii(bytes + at, 2, 1))
            return LINES_UTF16_BIG;
    }
    return LINES_BYTES;
}

static enum status start(struct lines *lines, struct error *err)
{
    const uint8_t *bytes;
    size_t size;
    enum status status = input_peek_available(lines->input, TELLING_SIZE, &bytes, &size, err);
    lines->encoding = encoding_of(bytes, size);
    lines->started = true;
    return status;
}

/* From UTF-16. Gives the bytes used, which are some unless there are none. */
static size_t convert(struct lines *lines, const uint8_t *bytes, size_t size)
{
    struct cursor units = cursor_over(bytes, size, lines->encoding == LINES_UTF16_BIG);
    while (units.left >= 2 && lines->chunk_size + LONGEST_CHARACTER <= sizeof lines->chunk) {
        struct cursor after = units;
        int32_t character = cursor_u16(&after);
        int32_t second = cursor_u16(&after);
        bool begins_pair = (character & ~SURROGATE_BITS) == FIRST_SURROGATE;
        /* Its second half may be yet to come. */
        if (begins_pair && after.failed && units.left < size)
            break;
        cursor_u16(&units);
        if (begins_pair && (second & ~SURROGATE_BITS) == SECOND_SURROGATE) {
            character = 0x10000 + ((character & SURROGATE_BITS) << 10 | (second & SURROGATE_BITS));
            units = after;
        }
        lines->chunk_size += (size_t)utf8proc_encode_char(
            utf8proc_codepoint_valid(character) ? character : REPLACEMENT_CHARACTER,
            (uint8_t *)lines->chunk + lines->chunk_size);
    }
    return size < LONGEST_CHARACTER ? size : size - units.left;
}

/* Leaves the chunk empty only at the end. */
static enum status next_chunk(struct lines *lines, struct error *err)
{
    const uint8_t *bytes;
    size_t size;
    lines->chunk_size = lines->chunk_used = 0;
    enum status status = input_peek_available(
        lines->input, lines->encoding != LINES_BYTES ? LONGEST_CHARACTER : 1, &bytes, &size, err);
    if (status != STATUS_OK)
        return status;
    if (lines->encoding != LINES_BYTES) {
        size = convert(lines, bytes, size);
    } else {
        size = lines->chunk_size = size < sizeof lines->chunk ? size : sizeof lines->chunk;
        memcpy(lines->chunk, bytes, size);
    }
    input_skip(lines->input, size);
    return STATUS_OK;
}

/* The text after the escape sequence at `text`. */
static const char *skip_escape(const char *text)
{
    text++;
    if (*text == ']') {
        text += strcspn(text, "\a\x1b");
        return *text == BELL ? text + 1 : text;
    }
    char last_inner = '/';
    if (*text == '[') {
        last_inner = '?';
        text++;
    }
    while (*text >= ' ' && *text <= last_inner)
        text++;
    return *text ? text + 1 : text;
}

/* Byte-order marks also turn up inside files that were joined together. */
static void remove_decoration(struct buffer *line)
{
    char *kept = (char *)line->data;
    if (!kept)
        return;
    for (const char *next = kept; *next;) {
        if (*next == ESCAPE)
            next = skip_escape(next);
        else if (*next == utf8_mark[0] && strncmp(next, utf8_mark, strlen(utf8_mark)) == 0)
            next += strlen(utf8_mark);
        else
            *kept++ = *next++;
    }
    buffer_truncate(line, (size_t)(kept - (char *)line->data));
}

/* Adds the chunk's text up to the next line end or zero byte. */
static void take_text(struct lines *lines)
{
    const char *text = lines->chunk + lines->chunk_used;
    size_t ready = lines->chunk_size - lines->chunk_used;
    size_t size = 0;
    while (size < ready && text[size] && text[size] != '\n' && text[size] != '\r')
        size++;
    size_t room = LINES_MAX_LENGTH - lines->text.size;
    lines->too_long = size > room;
    buffer_append(&lines->text, text, size < room ? size : room);
    lines->chunk_used += size;
    lines->after_return = false;
}

/* Stops at a line end, or as soon as the line is too long: it may never end. */
static enum status read_piece(struct lines *lines, struct error *err)
{
    buffer_truncate(&lines->text, 0);
    lines->too_long = false;
    for (bool ended = false; !ended && !lines->too_long;) {
        if (lines->chunk_used == lines->chunk_size) {
            enum status status = next_chunk(lines, err);
            if (status != STATUS_OK)
                return status;
        }
        lines->unterminated = lines->chunk_size == 0;
        if (lines->unterminated)
            break;
        char next = lines->chunk[lines->chunk_used];
        if (next == '\r' || next == '\n') {
            ended = next == '\r' || !lines->after_return;
            lines->after_return = next == '\r';
            lines->chunk_used++;
        } else if (next) {
            take_text(lines);
        } else {
            lines->chunk_used++;
        }
    }
    return buffer_status(&lines->text, err);
}

enum status lines_next(struct lines *lines, const char **line, struct error *err)
{
    *line = NULL;
    enum status status = lines->started ? STATUS_OK : start(lines, err);
    while (status == STATUS_OK && lines->too_long)
        status = read_piece(lines, err);
    if (status != STATUS_OK || (status = read_piece(lines, err)) != STATUS_OK)
        return status;
    if (lines->unterminated && (lines->text.size == 0 || lines->input->stopped))
        return STATUS_OK;
    remove_decoration(&lines->text);
    lines->number++;
    *line = buffer_text(&lines->text);
    return STATUS_OK;
}

enum status lines_wait(struct lines *lines, double deadline, bool *ready, struct error *err)
{
    struct input *input = lines->input;
    size_t left = lines->chunk_size - lines->chunk_used;
    /* The rest of a CR LF, or of a line that was cut by a buffer, does not count. */
    size_t passed = left && lines->after_return && lines->chunk[lines->chunk_used] == '\n';
    const char *rest = lines->chunk + lines->chunk_used + passed;
    *ready = memchr(rest, '\n', left - passed) || memchr(rest, '\r', left - passed);
    enum status status = *ready ? STATUS_OK : input_gather(input, 1, deadline, err);
    *ready |= !input->has_more || input->ahead.size > input->ahead_used;
    return status;
}

void lines_free(struct lines *lines)
{
    buffer_free(&lines->text);
}
