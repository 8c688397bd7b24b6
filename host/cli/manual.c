#include "cli/manual.h"

#include "cli/help.h"

/* One line of roff for each of the text's, with a new paragraph between them. */
static void append_roff(struct buffer *out, const char *text)
{
    buffer_string(out, "\\&");
    for (; *text; text++) {
        if (*text == '\n')
            buffer_string(out, "\n.PP\n\\&");
        else if (*text == '\\')
            buffer_string(out, "\\e");
        else if (*text == '-')
            buffer_string(out, "\\-");
        else if (*text == '\'' || *text == '`')
            buffer_string(out, *text == '`' ? "\\(ga" : "\\(aq");
        else
            buffer_u8(out, (uint8_t)*text);
    }
    buffer_u8(out, '\n');
}

static void append_item(struct buffer *out, const char *title, const char *text)
{
    buffer_string(out, ".TP\n.B ");
    append_roff(out, title);
    append_roff(out, text);
}

static void append_option(struct buffer *out, const struct option *option)
{
    struct buffer title = {0};
    struct buffer text = {0};
    help_option_title(&title, option);
    help_option_text(&text, option);
    append_item(out, buffer_text(&title), buffer_text(&text));
    out->failed |= title.failed || text.failed;
    buffer_free(&title);
    buffer_free(&text);
}

void manual_page(struct buffer *out, const struct command *command)
{
    const char *name = command->name ? command->name : "";
    const char *joint = command->name ? "\\-" : "";
    buffer_printf(out, ".TH fwprof%s%s 1 \"\" \"fwprof " FWPROF_RELEASE "\" \"fwprof manual\"\n",
                  joint, name);
    buffer_printf(out, ".nh\n.ad l\n.SH NAME\nfwprof%s%s \\- ", joint, name);
    append_roff(out, command->summary);
    buffer_printf(out, ".SH SYNOPSIS\n.B fwprof %s\n", name);
    append_roff(out, command->usage);
    buffer_string(out, ".SH DESCRIPTION\n");
    append_roff(out, command->description);

    buffer_string(out, command->name ? ".SH OPTIONS\n" : ".SH COMMANDS\n");
    for (size_t i = 0; !command->name && command_at(i); i++)
        append_item(out, command_at(i)->name, command_at(i)->summary);
    for (size_t i = 0; command_option_at(command, i); i++)
        append_option(out, command_option_at(command, i));

    buffer_string(out, ".SH EXAMPLES\n");
    for (const struct example *example = command->examples; example->purpose; example++) {
        buffer_string(out, ".PP\n");
        append_roff(out, example->purpose);
        buffer_string(out, ".IP \"\" 4\n.B ");
        append_roff(out, example->line);
    }

    buffer_string(out, command->name ? ".SH SEE ALSO\n.BR fwprof (1)\n" : ".SH SEE ALSO\n");
    for (size_t i = 0; !command->name && command_at(i); i++)
        buffer_printf(out, ".BR fwprof\\-%s (1)%s\n", command_at(i)->name,
                      command_at(i + 1) ? "," : "");
}
