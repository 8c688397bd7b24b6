#include "import/addresses/line.h"

#include "base/vector.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLE_REGISTER UINT64_C(0xe000101c)
#define DIGITS "0123456789"

enum {
    LONGEST_WORD = 40
};

static const struct {
    unsigned name;
    const char *words;
} vocabulary[] = {
    {NAME_PC, " pc pcs r15 pcsr program "},
    {NAME_ADDRESS, " addr address ip epc mepc "},
    {NAME_COUNT, " count counts samples hits weight n cnt num self total freq frequency"
                 " occurrences "},
    {NAME_REGISTER, " lr ra sp fp msp psp xpsr psr cpsr caller return r0 r1 r2 r3 r4 r5 r6 r7 r8 r9"
                    " r10 r11 r12 r13 r14 "},
    {NAME_NO_COUNT, " task thread tid core cpu id irq line share percent % "},
    {0, " sample hit number of counter dwt hex dec "},
};

struct slice line_whole(const char *line)
{
    return (struct slice){line, line + strlen(line)};
}

unsigned line_name_of(struct slice text)
{
    unsigned name = 0;
    for (const char *at = text.start; at < text.end; at++) {
        char word[LONGEST_WORD + 3] = " ";
        size_t size = 1;
        for (; at < text.end && (isalnum((uint8_t)*at) || *at == '%') && size <= LONGEST_WORD; at++)
            word[size++] = (char)tolower((uint8_t)*at);
        word[size] = ' ';
        size_t row = 0;
        while (size > 1 && row < ARRAY_COUNT(vocabulary) && !strstr(vocabulary[row].words, word))
            row++;
        if (size > 1)
            name |= row < ARRAY_COUNT(vocabulary) ? vocabulary[row].name : NAME_UNKNOWN;
    }
    return name;
}

bool line_next_cell(struct slice *rest, char separator, struct slice *cell)
{
    const char *at = rest->start + (separator == ' ' ? strspn(rest->start, " \t") : 0);
    cell->start = at;
    for (bool quoted = false; at < rest->end; quoted ^= *at++ == '"') {
        if (!quoted && (*at == separator || (separator == ' ' && *at == '\t')))
            break;
    }
    cell->end = at;
    rest->start = at + (at < rest->end);
    return cell->start < rest->end;
}

bool number_is_code(const struct number *number, const struct image *image)
{
    return image && number->whole &&
           (image_code_range_at(image, number->hexadecimal) ||
            (number->is_decimal && image_code_range_at(image, number->decimal)));
}

bool line_starts_comment(const char *text)
{
    if (text[0] != '#')
        return text[0] == '/' && text[1] == '/';
    /* #17 is an index, and a spreadsheet's #N/A or #REF! a cell. */
    const char *end = text + 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return !isdigit((uint8_t)text[1]) && *end != '!' && *end != '?' &&
           strncmp(text, "#N/A", 4) != 0;
}

static bool is_word_byte(char byte)
{
    return isalnum((uint8_t)byte) || byte == '_' || byte == '.' || byte == '%';
}

/* A time, a date, FILE:LINE and NAME+OFFSET are each one word. "pc:1234" and "800a:12" are two. */
static bool joins_word(struct slice word, const char *limit)
{
    const char *at = word.end;
    if (limit - at < 2 || !strchr(":-/+", *at) || !isdigit((uint8_t)at[1]))
        return false;
    if (*at != ':')
        return *at == '+' || tolower((uint8_t)at[2]) != 'x';
    size_t size = (size_t)(at - word.start);
    if (!isdigit((uint8_t)*word.start))
        return memchr(word.start, '.', size);
    return (size <= 2 || strcspn(word.start, ":-") < size) && strspn(at + 1, DIGITS) == 2;
}

static bool next_word(struct scanner *scanner, struct slice *word, unsigned *name)
{
    const char *at = scanner->rest.start, *limit = scanner->rest.end;
    for (; at < limit && !is_word_byte(*at); at++) {
        size_t digits = strspn(at + 1, DIGITS);
        if (line_starts_comment(at))
            return false;
        if (*at == '<' && !digits && memchr(at, '>', (size_t)(limit - at)))
            at = strchr(at, '>');
        else if (*at == '/' && digits && at[digits + 1] == ')') /* OpenOCD's "(/32)". */
            at += digits;
        else if (*at == '$' && digits && strncmp(at + digits + 1, " = ", 3) == 0)
            at += digits, *name = NAME_PC;
    }
    *word = (struct slice){at, at};
    while (word->end < limit && (is_word_byte(*word->end) || joins_word(*word, limit)))
        word->end++;
    word->start -= at > scanner->rest.start && at[-1] == '-' && isdigit((uint8_t)*at);
    scanner->rest.start = word->end;
    return at < limit;
}

/* `text` is in lower case, and may be changed. */
static bool parse_whole(char *text, struct number *number)
{
    size_t size = strlen(text);
    /* C's and old Python's suffixes, and a full stop. */
    while (size > 1 && strchr("ul.", text[size - 1]))
        size--;
    bool has_prefix = size > 2 && text[0] == '0' && text[1] == 'x';
    bool has_suffix = !has_prefix && size > 3 && text[size - 1] == 'h';
    size -= has_suffix;
    number->marked = has_prefix || has_suffix;
    number->is_decimal = !number->marked;
    number->padded = size > 1 && text[0] == '0';
    for (size_t i = has_prefix ? 2 : 0; i < size; i++) {
        if (text[i] == '_' && i)
            continue;
        if (!isxdigit((uint8_t)text[i]))
            return false;
        unsigned digit = (unsigned)(text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10);
        number->too_large |= number->hexadecimal >> 60;
        number->is_decimal &= digit < 10 && number->decimal <= (UINT64_MAX - digit) / 10;
        number->hexadecimal = number->too_large ? UINT64_MAX : number->hexadecimal << 4 | digit;
        number->decimal = number->decimal * 10 + digit;
    }
    number->too_large &= !number->is_decimal;
    number->value = (double)(number->is_decimal ? number->decimal : number->hexadecimal);
    return number->whole = true;
}

/* Spreadsheets write 12 as 12.0, and NumPy as 1.2e+01; but 12.000 may be twelve thousand. */
static bool parse_other(const char *text, struct number *number)
{
    char *end;
    bool is_times = text[0] == 'x' && isdigit((uint8_t)text[1]); /* "x12", like "12x". */
    *number = (struct number){.value = strtod(text + is_times, &end)};
    const char *point = strchr(text, '.'), *exponent = strstr(text, "e+");
    is_times |= *end == 'x';
    number->name = is_times ? NAME_COUNT : 0;
    number->is_decimal = number->whole =
        !end[*end == 'x'] && text[0] != '-' && number->value < 0x1p53 &&
        number->value == floor(number->value) && (exponent || !point || end - point != 4);
    number->decimal = number->hexadecimal = number->whole ? (uint64_t)number->value : 0;
    number->rounded = exponent && strtol(exponent + 2, NULL, 10) > exponent - text - 2;
    /* With one slash it may be "30/40", a count out of a total. */
    bool is_date = strchr(text, ':') || strchr(text, '/') != strrchr(text, '/') ||
                   (*end == '-' && isdigit((uint8_t)end[1]));
    return (isdigit((uint8_t)text[text[0] == '-']) || (is_times && number->whole)) && !is_date;
}

static bool parse_number(const struct scanner *scanner, struct slice word, struct number *number)
{
    char text[LONGEST_WORD + 1] = "";
    size_t size = 0;
    for (; word.start + size < word.end && size < LONGEST_WORD; size++)
        text[size] = (char)tolower((uint8_t)word.start[size]);
    *number = (struct number){0};
    if (!parse_whole(text, number))
        return parse_other(text, number);
    /* "adc1" and "face" are names, unless they are what the line has in place of an address. */
    return isdigit((uint8_t)text[0]) || size >= 8 ||
           (size > 1 && !scanner->met_mark && !strstr(word.end, "0x") &&
            number_is_code(number, scanner->image));
}

bool line_next_number(struct scanner *scanner, struct number *number)
{
    unsigned name = 0;
    for (struct slice word; next_word(scanner, &word, &name);) {
        if (!parse_number(scanner, word, number)) {
            scanner->met_word |= !isdigit((uint8_t)*word.start);
            /* A cast may stand between a label and its number. An unknown label needs its sign. */
            if (strncmp(word.start, "void ", strlen("void ")) != 0)
                name = line_name_of(word);
            char sign = word.end[strspn(word.end, "\"' ")];
            if (isdigit((uint8_t)*word.start) ||
                ((name & NAME_UNKNOWN) && sign != '=' && sign != ':'))
                name = 0;
        } else if (number->hexadecimal == SAMPLE_REGISTER || name == NAME_REGISTER) {
            name = name == NAME_REGISTER ? 0 : NAME_PC;
        } else {
            number->text = word;
            number->name |= name;
            number->after_words = scanner->met_word;
            scanner->met_mark |= number->marked;
            return true;
        }
    }
    return false;
}
