#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "board.h"

struct output {
    bool to_console;
    char *text;
    size_t size;
    size_t length; /* of all that was put, whether it fitted or not */
};

struct field {
    bool to_left;
    char filler;
    size_t width;
    unsigned longs; /* 1 for l, z and t; 2 for ll and j */
};

static void put(struct output *out, const char *text, size_t size)
{
    if (out->to_console)
        board_console_write(text, size);
    for (size_t i = 0; i < size && out->length + i + 1 < out->size; i++)
        out->text[out->length + i] = text[i];
    out->length += size;
}

static void put_field(struct output *out, struct field field, const char *text, size_t size)
{
    size_t filling = field.width > size ? field.width - size : 0;
    if (field.filler == '0' && *text == '-') {
        put(out, text++, 1);
        size--;
    }
    for (; filling && !field.to_left; filling--)
        put(out, &field.filler, 1);
    put(out, text, size);
    for (; filling; filling--)
        put(out, " ", 1);
}

static void put_number(struct output *out, struct field field, char kind, va_list *arguments)
{
    bool is_signed = kind == 'd' || kind == 'i';
    uint64_t value;
    if (field.longs == 2 || (sizeof(long) == sizeof value && (field.longs || kind == 'p')))
        value = va_arg(*arguments, uint64_t);
    else
        value = is_signed ? (uint64_t)va_arg(*arguments, int) : va_arg(*arguments, unsigned);

    bool negative = is_signed && (int64_t)value < 0;
    unsigned base = is_signed || kind == 'u' ? 10 : 16;
    const char *digits = kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    char text[sizeof "-18446744073709551615"];
    char *start = text + sizeof text;
    value = negative ? -value : value;
    do
        *--start = digits[value % base];
    while (value /= base);
    if (negative)
        *--start = '-';
    if (kind == 'p') {
        *--start = 'x';
        *--start = '0';
    }
    put_field(out, field, start, (size_t)(text + sizeof text - start));
}

/* Gives the position of the conversion's letter. */
static const char *read_field(const char *format, struct field *field)
{
    *field = (struct field){.filler = ' '};
    for (; *format == '-' || *format == '0'; format++) {
        if (*format == '-')
            field->to_left = true;
        else
            field->filler = '0';
    }
    for (; *format >= '0' && *format <= '9'; format++)
        field->width = field->width * 10 + (size_t)(*format - '0');
    for (; *format && strchr("hlztj", *format); format++)
        field->longs += *format == 'j' ? 2 : *format != 'h';
    return format;
}

static int put_formatted(struct output *out, const char *format, va_list given)
{
    va_list arguments;
    va_copy(arguments, given);
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            put(out, format, 1);
            continue;
        }
        struct field field;
        format = read_field(format, &field);
        if (*format == 's') {
            const char *text = va_arg(arguments, const char *);
            put_field(out, field, text, strlen(text));
        } else if (*format == 'c') {
            put_field(out, field, &(char){(char)va_arg(arguments, int)}, 1);
        } else if (*format && strchr("diuxXp", *format)) {
            put_number(out, field, *format, &arguments);
        } else {
            /* The size of this argument is unknown, and so is the place of any later one. */
            static const char notice[] = "[this printf lacks the conversion]\n";
            put(out, notice, sizeof notice - 1);
            break;
        }
    }
    va_end(arguments);
    return (int)out->length;
}

BOARD_REPLACEABLE int vprintf(const char *format, va_list arguments)
{
    return put_formatted(&(struct output){.to_console = true}, format, arguments);
}

BOARD_REPLACEABLE int vsnprintf(char *text, size_t size, const char *format, va_list arguments)
{
    struct output out = {.text = text, .size = size};
    int length = put_formatted(&out, format, arguments);
    if (size)
        text[out.length < size ? out.length : size - 1] = '\0';
    return length;
}

BOARD_REPLACEABLE int printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vprintf(format, arguments);
    va_end(arguments);
    return length;
}

BOARD_REPLACEABLE int snprintf(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}

BOARD_REPLACEABLE int putchar(int character)
{
    board_console_write(&(char){(char)character}, 1);
    return (unsigned char)character;
}

BOARD_REPLACEABLE int puts(const char *text)
{
    board_console_write(text, strlen(text));
    return putchar('\n');
}
