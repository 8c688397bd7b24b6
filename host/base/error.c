#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats into a copy first, so that an argument may be the error's own text. */
PRINTF_LIKE(3, 0)
static void format_at(struct error *err, size_t offset, const char *format, va_list arguments)
{
    struct error piece;
    vsnprintf(piece.text, sizeof piece.text - offset, format, arguments);
    memcpy(err->text + offset, piece.text, strlen(piece.text) + 1);
}

void error_write(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_at(err, 0, format, arguments);
    va_end(arguments);
}

void error_write_system(struct error *err, int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_at(err, 0, format, arguments);
    va_end(arguments);
    error_append(err, ": %s", strerror(number));
}

void error_prefix(struct error *err, const char *format, ...)
{
    struct error cause = *err;
    va_list arguments;
    va_start(arguments, format);
    format_at(err, 0, format, arguments);
    va_end(arguments);
    error_append(err, ": %s", cause.text);
}

void error_append(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_at(err, strlen(err->text), format, arguments);
    va_end(arguments);
}
