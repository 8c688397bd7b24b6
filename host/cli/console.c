#include "cli/console.h"

#include "base/text.h"
#include "os/file.h"
#include "os/terminal.h"

#include <string.h>

static const char program_prefix[] = "fwprof: ";

enum status console_result(const struct buffer *text, struct error *err)
{
    struct output output = {.stream = stdout};
    return text->failed ? error_no_memory(err) : output_write(&output, text->data, text->size, err);
}

PRINTF_LIKE(2, 0)
static void print_message(const char *label, const char *format, va_list arguments)
{
    struct error message;
    vsnprintf(message.text, sizeof message.text, format, arguments);
    struct terminal terminal = terminal_of(stderr);
    struct buffer line = {0};
    buffer_string(&line, program_prefix);
    if (*label)
        buffer_printf(&line, "%s%s%s", terminal_colour(&terminal, COLOUR_YELLOW), label,
                      terminal_colour(&terminal, COLOUR_PLAIN));
    /* A log keeps each message on one line, for grep. */
    text_append_wrapped(&line, message.text, strlen(program_prefix) + strlen(label), 2,
                        terminal.interactive ? terminal.width : SIZE_MAX);
    fputs(line.failed ? "fwprof: out of memory\n" : buffer_text(&line), stderr);
    buffer_free(&line);
}

void console_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message("", format, arguments);
    va_end(arguments);
}

void console_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message("warning: ", format, arguments);
    va_end(arguments);
}

void console_profile_warnings(const struct profile *profile)
{
    for (size_t i = 0; i < profile->warnings.count; i++)
        console_warning("%s", profile->warnings.items[i].text);
}
