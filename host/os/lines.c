#include "os/lines.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>

enum {
    ESCAPE = 0x1b,
    BELL = 0x07,
    TELLING_SIZE = 12,     /* So many bytes of ASCII text tell how they were saved. */
    LONGEST_CHARACTER = 4, /* In either encoding. */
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
 * A byte-order mark decides, or else the first run of ASCII. Null for bytes. UTF-16 that is too
 * short to tell reads well as bytes, because zeros are left out.
 */
static const char *utf16_kind(const uint8_t *bytes, size_t size)
{
    if (size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0)
        return "UTF-16LE";
    if (size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0)
        return "UTF-16BE";
    for (size_t at = 0; at + TELLING_SIZE <= size && !is_ascii(bytes + at, 1, 0); at++) {
        if (at % 2 == 0 && is_ascii(bytes + at, 2, 0))
            return "UTF-16LE";
        if (at % 2 == 0 && is_ascii(bytes + at, 2, 1))
            return "UTF-16BE";
    }
    return NULL;
}

static enum status start(struct lines *lines, struct error *err)
{
    const uint8_t *bytes;
    size_t size;
    enum status status = input_peek_available(lines->input, TELLING_SIZE, &bytes, &size, err);
    const char *kind = utf16_kind(bytes, size);
    lines->started = true;
    if (status != STATUS_OK || !kind)
        return status;
    iconv_t converter = iconv_open("UTF-8", kind);
    if ((intptr_t)converter == -1)
        return error_system(err, errno, "cannot read %s as %s", lines->input->name, kind);
    lines->from_utf16 = converter;
    return STATUS_OK;
}

/* Gives the bytes used. */
static size_t convert(struct lines *lines, const uint8_t *bytes, size_t size)
{
    char *from = (char *)bytes;
    char *to = lines->chunk;
    size_t left = size;
    iconv(lines->from_utf16, &from, &left, &to, &(size_t){sizeof lines->chunk});
    lines->chunk_size = (size_t)(to - lines->chunk);
    if (left < size || size < LONGEST_CHARACTER)
        return left < size ? size - left : size;
    /* Half of a surrogate pair. */
    lines->chunk_size = strlen(TEXT_REPLACEMENT);
    memcpy(lines->chunk, TEXT_REPLACEMENT, lines->chunk_size);
    return 2;
}

/* Leaves the chunk empty only at the end. */
static enum status next_chunk(struct lines *lines, struct error *err)
{
    const uint8_t *bytes;
    size_t size;
    lines->chunk_size = lines->chunk_used = 0;
    enum status status = input_peek_available(
        lines->input, lines->from_utf16 ? LONGEST_CHARACTER : 1, &bytes, &size, err);
    if (status != STATUS_OK)
        return status;
    if (lines->from_utf16) {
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
    if (lines->from_utf16)
        iconv_close(lines->from_utf16);
    lines->from_utf16 = NULL;
    buffer_free(&lines->text);
}
