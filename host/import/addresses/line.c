#include "import/addresses/line.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SAMPLE_REGISTER UINT64_C(0xe000101c)

struct word {
    const char *text;
    size_t size;
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("_.%", byte));
}

/* A time, a date, FILE:LINE and NAME+OFFSET are each one word, and so no number. */
static bool joins_word(const char *at)
{
    return at[0] && strchr(":-/+", at[0]) && isdigit((unsigned char)at[1]) &&
           (at[0] == '+' || (at[2] != 'x' && at[2] != 'X'));
}

static bool is_one_of(struct word word, const char *const *names)
{
    for (; *names; names++) {
        if (strlen(*names) == word.size && strncasecmp(word.text, *names, word.size) == 0)
            return true;
    }
    return false;
}

static enum address_label label_of(struct word word)
{
    static const char *const pc[] = {"pc",  "r15",  "pcsr",    "dwt_pcsr",        "ip", "mepc",
                                     "epc", "addr", "address", "program_counter", NULL};
    static const char *const count[] = {
        "count", "counts", "samples",   "hits",        "weight",       "n",         "cnt", "num",
        "total", "freq",   "frequency", "occurrences", "sample_count", "hit_count", NULL};
    static const char *const other[] = {"lr", "ra", "sp", "msp", "psp", "xpsr", "r13", "r14", NULL};
    if (is_one_of(word, pc))
        return LABEL_PC;
    if (is_one_of(word, count))
        return LABEL_COUNT;
    return is_one_of(word, other) ? LABEL_OTHER : LABEL_NONE;
}

static const char *skip_digits(const char *text)
{
    while (isdigit((unsigned char)*text))
        text++;
    return text;
}

/* GDB's "$1 =" and "#0", and OpenOCD's "(/32)". Gives where they end, or null. */
static const char *skip_debugger_mark(struct address_scanner *scanner, const char *at)
{
    const char *digits = at + (at[0] == '(' && at[1] == '/' ? 2 : 1);
    const char *end = skip_digits(digits);
    if (end == digits)
        return NULL;
    if (at[0] == '(' && at[1] == '/')
        return end;
    if (at[0] == '#' && *end == ' ') {
        scanner->in_frame = true;
        scanner->label = *digits == '0' ? LABEL_PC : LABEL_OTHER;
        return end;
    }
    if (at[0] != '$' || strncmp(end, " = ", 3) != 0)
        return NULL;
    scanner->label = LABEL_PC;
    return end;
}

static bool starts_comment(const char *at)
{
    return at[0] == '#' || (at[0] == '/' && at[1] == '/');
}

static bool next_word(struct address_scanner *scanner, struct word *word)
{
    const char *at = scanner->rest;
    while (*at && !is_word_byte(*at)) {
        const char *end = skip_debugger_mark(scanner, at);
        if (!end && !scanner->separator && starts_comment(at))
            return false;
        if (!end && *at == '<' && !scanner->separator)
            end = at + strcspn(at, ">");
        scanner->in_quotes ^= *at == '"';
        scanner->field += *at == scanner->separator && !scanner->in_quotes;
        at = end ? end : at + 1;
    }
    /* A minus sign is part of the word, so that a negative number is none. */
    word->text = at - (at > scanner->rest && at[-1] == '-');
    bool is_name = !isdigit((unsigned char)*at);
    while (is_word_byte(*at) ||
           (joins_word(at) &&
            !(is_name && label_of((struct word){word->text, (size_t)(at - word->text)}))))
        at++;
    word->size = (size_t)(at - word->text);
    scanner->rest = at;
    return word->size > 0;
}

static bool ends_with(struct word word, const char *letters)
{
    return word.size > 1 && strchr(letters, word.text[word.size - 1]);
}

static struct word strip_marks(struct word word, struct address_number *number)
{
    /* C's and old Python's suffixes. */
    while (ends_with(word, "uUlL"))
        word.size--;
    if (word.size > 2 && strncasecmp(word.text, "0x", 2) == 0) {
        number->marked_hexadecimal = true;
        return (struct word){word.text + 2, word.size - 2};
    }
    if (ends_with(word, "hH") && word.size > 3) {
        number->marked_hexadecimal = true;
        word.size--;
    }
    return word;
}

static bool parse_number(struct word word, struct address_number *number)
{
    *number = (struct address_number){0};
    word = strip_marks(word, number);
    size_t digits = 0, letters = 0;
    bool hexadecimal_wrapped = false, decimal_wrapped = false;
    for (size_t i = 0; i < word.size; i++) {
        int byte = tolower((unsigned char)word.text[i]);
        if (byte == '_' && i)
            continue;
        if (!isxdigit(byte))
            return false;
        unsigned value = (unsigned)(isdigit(byte) ? byte - '0' : byte - 'a' + 10);
        *(value < 10 ? &digits : &letters) += 1;
        hexadecimal_wrapped |= number->hexadecimal > UINT64_MAX >> 4;
        decimal_wrapped |= number->decimal > (UINT64_MAX - value) / 10;
        number->hexadecimal = number->hexadecimal << 4 | value;
        number->decimal = number->decimal * 10 + value;
    }
    number->may_be_decimal = !number->marked_hexadecimal && !letters && !decimal_wrapped;
    number->zero_padded = word.size > 1 && word.text[0] == '0';
    number->too_large = hexadecimal_wrapped && !number->may_be_decimal;
    if (hexadecimal_wrapped)
        number->hexadecimal = UINT64_MAX;
    /* "add" and "face" are words, but eight letters are an address. */
    return number->marked_hexadecimal || digits || letters == 8;
}

/* NumPy and R write whole numbers as 1.234e+03. */
static bool parse_scientific(struct word word, struct address_number *number)
{
    if (!isdigit((unsigned char)word.text[0]) || !memchr(word.text, '+', word.size) ||
        strspn(word.text, "0123456789.eE+") != word.size)
        return false;
    char *end;
    double value = strtod(word.text, &end);
    if (end != word.text + word.size || value >= 0x1p53 || value != floor(value))
        return false;
    *number = (struct address_number){(uint64_t)value, (uint64_t)value, .may_be_decimal = true};
    return true;
}

/* Spreadsheets and pandas write 12 as 12.0; but 12.000 may be twelve thousand. */
static struct word strip_empty_fraction(struct word word)
{
    for (size_t size = 2; size <= 3 && size < word.size; size++) {
        if (strncmp(word.text + word.size - size, ".00", size) == 0)
            return (struct word){word.text, word.size - size};
    }
    return word;
}

bool addresses_next_number(struct address_scanner *scanner, struct address_number *number)
{
    for (struct word word; next_word(scanner, &word);) {
        unsigned field = scanner->field;
        scanner->field += !scanner->separator;
        if (!parse_number(scanner->separator ? strip_empty_fraction(word) : word, number) &&
            !parse_scientific(word, number)) {
            scanner->met_word |= !isdigit((unsigned char)word.text[0]);
            /* A cast may stand between a label and its number. */
            if (label_of(word) || !is_one_of(word, (const char *const[]){"void", NULL}))
                scanner->label = scanner->in_frame ? LABEL_OTHER : label_of(word);
        } else if (number->hexadecimal == SAMPLE_REGISTER) {
            scanner->label = LABEL_PC;
        } else {
            number->label = scanner->label;
            number->field = field;
            scanner->label = scanner->in_frame ? LABEL_OTHER : LABEL_NONE;
            return true;
        }
    }
    return false;
}

bool addresses_parse_header(const char *line, struct address_header *header)
{
    line += strspn(line, "# ");
    *header = (struct address_header){line[strcspn(line, ",;\t|")], -1, -1};
    struct address_scanner scanner = {line, header->separator};
    for (struct word word; next_word(&scanner, &word); header->words++) {
        struct address_number number;
        int field = (int)(header->separator ? scanner.field : header->words);
        if (parse_number(word, &number))
            return false;
        if (label_of(word) == LABEL_PC && header->address_field < 0)
            header->address_field = field;
        if (label_of(word) == LABEL_COUNT && header->count_field < 0)
            header->count_field = field;
    }
    if (header->count_field == header->address_field)
        header->count_field = -1;
    return header->address_field >= 0;
}
