#include "os/lines.h"

#include "base/cursor.h"
#include "base/text.h"

#include <string.h>

enum {
    ESCAPE = 0x1b,
    BELL = 0x07,
    END_OF_INPUT = -1,
};

static const char utf8_mark[] = "\xef\xbb\xbf";

/* UTF-16 shows by its mark, or by a zero beside nearly every ASCII character. */
static void decide_encoding(struct lines *lines)
{
    const uint8_t *bytes = lines->chunk;
    size_t pairs = lines->chunk_size / 2;
    size_t little = 0;
    size_t big = 0;
    for (size_t i = 0; i < pairs; i++) {
        little += bytes[2 * i] != 0 && bytes[2 * i + 1] == 0;
        big += bytes[2 * i] == 0 && bytes[2 * i + 1] != 0;
    }
    uint64_t mark = pairs ? bytes_load(bytes, 2, false) : 0;
    lines->encoding = LINES_BYTES;
    if (mark == 0xfeff || little > pairs * 3 / 4)
        lines->encoding = LINES_UTF16_LITTLE;
    else if (mark == 0xfffe || big > pairs * 3 / 4)
        lines->encoding = LINES_UTF16_BIG;
}

/* The next byte or UTF-16 unit. Chunks have an even size, but for the last. */
static enum status next_unit(struct lines *lines, int32_t *unit, struct error *err)
{
    if (lines->chunk_used == lines->chunk_size) {
        lines->chunk_used = 0;
        enum status status =
            input_read(lines->input, lines->chunk, sizeof lines->chunk, &lines->chunk_size, err);
        if (status != STATUS_OK)
            return status;
        if (lines->encoding == LINES_UNDECIDED)
            decide_encoding(lines);
    }
    size_t size = lines->encoding == LINES_BYTES ? 1 : 2;
    *unit = END_OF_INPUT;
    if (lines->chunk_size - lines->chunk_used >= size) {
        *unit = (int32_t)bytes_load(lines->chunk + lines->chunk_used, size,
                                    lines->encoding == LINES_UTF16_BIG);
        lines->chunk_used += size;
    }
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

static void add_unit(struct lines *lines, uint32_t unit, uint32_t previous)
{
    enum {
        HIGH_SURROGATE = 0xd800 >> 10,
        LOW_SURROGATE = 0xdc00 >> 10
    };
    if (lines->text.size >= LINES_MAX_LENGTH)
        lines->too_long = true;
    else if (lines->encoding == LINES_BYTES)
        buffer_u8(&lines->text, (uint8_t)unit);
    else if (unit >> 10 == LOW_SURROGATE && previous >> 10 == HIGH_SURROGATE)
        text_append_character(&lines->text, 0x10000 + ((previous & 0x3ff) << 10 | (unit & 0x3ff)));
    else if (unit >> 10 != HIGH_SURROGATE)
        text_append_character(&lines->text, unit >> 10 == LOW_SURROGATE ? TEXT_REPLACEMENT : unit);
}

/* Stops at a line end, or as soon as the line is too long: it may never end. */
static enum status read_piece(struct lines *lines, struct error *err)
{
    buffer_truncate(&lines->text, 0);
    lines->too_long = false;
    int32_t unit = 0;
    while (!lines->too_long) {
        int32_t previous = unit;
        enum status status = next_unit(lines, &unit, err);
        if (status != STATUS_OK)
            return status;
        bool ends_crlf = lines->after_return && unit == '\n';
        lines->after_return = unit == '\r';
        if (unit == END_OF_INPUT || unit == '\r' || (unit == '\n' && !ends_crlf))
            break;
        if (unit != 0 && !ends_crlf)
            add_unit(lines, (uint32_t)unit, (uint32_t)previous);
    }
    lines->unterminated = unit == END_OF_INPUT;
    return buffer_status(&lines->text, err);
}

enum status lines_next(struct lines *lines, const char **line, struct error *err)
{
    *line = NULL;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && lines->too_long)
        status = read_piece(lines, err);
    if (status != STATUS_OK || (status = read_piece(lines, err)) != STATUS_OK)
        return status;
    if (lines->unterminated && lines->text.size == 0)
        return STATUS_OK;
    remove_decoration(&lines->text);
    lines->number++;
    *line = buffer_text(&lines->text);
    return STATUS_OK;
}

void lines_free(struct lines *lines)
{
    buffer_free(&lines->text);
}
