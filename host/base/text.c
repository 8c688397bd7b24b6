#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum {
    LONGEST_COMPARED = 255,
    LONGEST_CHARACTER = 4,
    BAD_BYTE = 0x110000, /* No character has this number. */
};

static const char ellipsis[] = "...";

/* Decodes one UTF-8 character and steps over it, or over one bad byte. */
static uint32_t next_character(const char **text)
{
    const char *from = (*text)++;
    if ((uint8_t)*from < 0x80)
        return (uint8_t)*from;
    int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate(
        (const uint8_t *)from, (utf8proc_ssize_t)strnlen(from, LONGEST_CHARACTER), &character);
    if (size < 0)
        return BAD_BYTE;
    *text = from + size;
    return (uint32_t)character;
}

/* Controls, line separators, and the marks that reverse the text around them. */
static bool acts_on_terminal(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Steps over one character and gives its columns. Appends its safe form unless `out` is null. */
static size_t show_next(struct buffer *out, const char **text)
{
    const char *start = *text;
    uint32_t character = next_character(text);
    size_t size = (size_t)(*text - start);
    if (acts_on_terminal(character) || character == BAD_BYTE) {
        for (size_t i = 0; out && i < size; i++)
            buffer_printf(out, "\\x%02x", (uint8_t)start[i]);
        return 4 * size;
    }
    if (out)
        buffer_append(out, start, size);
    return size == 1 ? 1 : (size_t)utf8proc_charwidth((int32_t)character);
}

static size_t show_until(struct buffer *out, const char *text, const char *end)
{
    size_t columns = 0;
    while (text < end)
        columns += show_next(out, &text);
    return columns;
}

void text_append_safe(struct buffer *out, const char *text)
{
    show_until(out, text, text + strlen(text));
}

size_t text_width(const char *text)
{
    return show_until(NULL, text, text + strlen(text));
}

size_t text_append_fitted(struct buffer *out, const char *text, size_t width)
{
    const char *end = text + strlen(text);
    size_t left = text_width(text);
    if (left <= width)
        return show_until(out, text, end);
    size_t dots = width < strlen(ellipsis) ? width : strlen(ellipsis);
    size_t head_room = (width - dots) - (width - dots) / 3;

    size_t used = 0;
    for (const char *ahead = text; used + show_next(NULL, &ahead) <= head_room;)
        used += show_next(out, &text);
    left -= used;
    buffer_append(out, ellipsis, dots);
    used += dots;
    while (used + left > width)
        left -= show_next(NULL, &text);
    return used + show_until(out, text, end);
}

void text_append_wrapped(struct buffer *out, const char *text, size_t start, size_t indent,
                         size_t width)
{
    size_t column = start;
    for (bool first = true; *text; first = false) {
        const char *end = text + strcspn(text, " ");
        if (!first && column + 1 + show_until(NULL, text, end) > width) {
            buffer_u8(out, '\n');
            buffer_repeat(out, ' ', indent);
            column = indent;
        } else if (!first) {
            buffer_u8(out, ' ');
            column++;
        }
        column += show_until(out, text, end);
        text = *end ? end + 1 : end;
    }
    buffer_u8(out, '\n');
}

void text_append_json(struct buffer *out, const char *text)
{
    if (!text) {
        buffer_string(out, "null");
        return;
    }
    buffer_u8(out, '"');
    while (*text) {
        const char *start = text;
        uint32_t character = next_character(&text);
        if (character == '"' || character == '\\')
            buffer_printf(out, "\\%c", (char)character);
        else if (acts_on_terminal(character) ||
                 (character == '<' && *text && strchr("/!sS", *text)))
            buffer_printf(out, "\\u%04" PRIx32, character);
        else if (character == BAD_BYTE)
            buffer_string(out, TEXT_REPLACEMENT);
        else
            buffer_append(out, start, (size_t)(text - start));
    }
    buffer_u8(out, '"');
}

struct short_text text_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct short_text result = {{0}};
    char *next = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}

struct short_text text_seconds(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 0.9995 && unit < 3; unit++)
        seconds *= 1000;
    int decimals = seconds <= 0 ? 0 : (seconds < 9.995) + (seconds < 99.95);
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, seconds, units[unit]);
    return result;
}

struct short_text text_moment(double seconds)
{
    struct short_text result;
    int length = snprintf(result.text, sizeof result.text - 2, "%.6f", fmin(seconds, 1e20));
    while (result.text[length - 1] == '0')
        length--;
    memcpy(result.text + length - (result.text[length - 1] == '.'), " s", sizeof " s");
    return result;
}

bool text_to_uint(const char *text, uint64_t *value)
{
    if (!isdigit((uint8_t)text[0]))
        return false;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, tolower((uint8_t)text[1]) == 'x' ? 16 : 10);
    return errno == 0 && *end == '\0';
}

bool text_to_seconds(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
        double parts;
    } units[] = {{"", 1, 1},     {"s", 1, 1},           {"ms", 1, 1e3},
                 {"us", 1, 1e6}, {"\xc2\xb5s", 1, 1e6}, {"ns", 1, 1e9},
                 {"min", 60, 1}, {"h", 3600, 1}};
    char *end;
    double number = strtod(text, &end);
    for (size_t i = 0; end != text && i < sizeof units / sizeof *units; i++) {
        *seconds = number * units[i].seconds / units[i].parts;
        if (strcmp(end + (*end == ' '), units[i].name) == 0)
            return isfinite(*seconds) && *seconds >= 0;
    }
    return false;
}

size_t text_distance(const char *one, const char *other)
{
    size_t length = strnlen(other, LONGEST_COMPARED);
    size_t costs[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= LONGEST_COMPARED; j++)
        costs[j] = j;
    for (size_t i = 0; one[i] && i < LONGEST_COMPARED; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t best = diagonal + (tolower((uint8_t)one[i]) != tolower((uint8_t)other[j - 1]));
            size_t gap = 1 + (costs[j] < costs[j - 1] ? costs[j] : costs[j - 1]);
            diagonal = costs[j];
            costs[j] = gap < best ? gap : best;
        }
    }
    return costs[length];
}
