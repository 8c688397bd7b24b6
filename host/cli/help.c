#include "cli/help.h"

#include "base/text.h"

#include <string.h>

enum {
    WIDTH = 80,
    OPTION_COLUMN = 24,
};

const struct command help_overview = {
    .summary = "find out where firmware spends its CPU time",
    .usage = "COMMAND [ARGUMENTS]",
    .description =
        "fwprof samples firmware through a debugger, from a timer on the target or under QEMU, or "
        "counts and times its calls. A capture goes to profile.fwprof, which the other commands "
        "show and export.\n"
        "The exit status is 0 for success, 1 for failure, 2 for wrong usage, and 3 when diff "
        "--fail-above or latency --budget is exceeded. `fwprof COMMAND --help` describes a "
        "command.",
    .examples =
        (const struct example[]){
            {"Sample a running board for ten seconds, with no change to its firmware.",
             "fwprof record app.elf --openocd :6666 --duration 10"},
            {"Count every instruction under QEMU.",
             "fwprof run app.elf --machine mps2-an385 --exact"},
            {"See where the time went.", "fwprof report"},
            {0},
        },
};

void help_option_title(struct buffer *out, const struct option *option)
{
    if (option->letter)
        buffer_printf(out, "-%c, ", option->letter);
    buffer_printf(out, "--%s", option->name);
    if (option->kind != OPTION_FLAG)
        buffer_printf(out, " %s", option->value);
}

void help_option_text(struct buffer *out, const struct option *option)
{
    buffer_string(out, option->help);
    if (option->kind == OPTION_CHOICE) {
        for (size_t i = 0; option->choices(i); i++)
            buffer_printf(out, "%s %s", i ? "," : " One of:", option->choices(i));
        buffer_u8(out, '.');
    }
    if (option->repeats)
        buffer_string(out, " May be repeated.");
}

static void append_option(struct buffer *out, const struct option *option)
{
    size_t start = out->size;
    buffer_string(out, "  ");
    help_option_title(out, option);
    if (out->size - start + 2 > OPTION_COLUMN) {
        buffer_u8(out, '\n');
        start = out->size;
    }
    buffer_repeat(out, ' ', OPTION_COLUMN - (out->size - start));

    struct buffer text = {0};
    help_option_text(&text, option);
    text_append_wrapped(out, buffer_text(&text), OPTION_COLUMN, OPTION_COLUMN, WIDTH);
    out->failed |= text.failed;
    buffer_free(&text);
}

static void append_paragraphs(struct buffer *out, const char *text)
{
    struct buffer paragraph = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        buffer_truncate(&paragraph, 0);
        buffer_append(&paragraph, text, length);
        buffer_u8(out, '\n');
        text_append_wrapped(out, buffer_text(&paragraph), 0, 0, WIDTH);
        text += length + strspn(text + length, "\n");
    }
    out->failed |= paragraph.failed;
    buffer_free(&paragraph);
}

void help_text(struct buffer *out, const struct command *command)
{
    size_t start = out->size;
    buffer_string(out, "Usage: fwprof ");
    if (command->name)
        buffer_printf(out, "%s ", command->name);
    text_append_wrapped(out, command->usage, out->size - start, out->size - start, WIDTH);
    append_paragraphs(out, command->description);

    buffer_string(out, command->name ? "\nOptions:\n" : "\nCommands:\n");
    for (size_t i = 0; !command->name && command_at(i); i++) {
        buffer_printf(out, "  %-12s", command_at(i)->name);
        text_append_wrapped(out, command_at(i)->summary, 14, 14, WIDTH);
    }
    for (size_t i = 0; command_option_at(command, i); i++)
        append_option(out, command_option_at(command, i));
    if (command->name)
        append_option(out, &(struct option){.name = "help", .letter = 'h', .help = "Show this."});

    buffer_string(out, "\nExamples:\n");
    for (const struct example *example = command->examples; example->purpose; example++) {
        buffer_string(out, "  ");
        text_append_wrapped(out, example->purpose, 2, 2, WIDTH);
        buffer_printf(out, "    %s\n", example->line);
    }
}
