#include "cli/help.h"
#include "cli/console.h"
#include "cli/manual.h"

static const struct {
    const char *name;
    void (*write)(struct buffer *out);
} shells[] = {{"bash", completion_bash}, {"zsh", completion_zsh}, {"fish", completion_fish}};

static const char *shell_name(size_t index)
{
    return index < ARRAY_COUNT(shells) ? shells[index].name : NULL;
}

static const struct option options[] = {
    {"man", OPTION_FLAG, NULL, "Print the man page, in roff."},
    {"completion", OPTION_CHOICE, "SHELL", "Print a completion script.", .choices = shell_name},
    {0},
};

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    const struct command *command = &help_overview;
    if (arguments->operands.count &&
        command_find(arguments->operands.items[0], &command, err) != STATUS_OK)
        return STATUS_USAGE;

    struct buffer out = {0};
    if (arguments_has(arguments, "completion"))
        shells[arguments_choice(arguments, "completion", 0)].write(&out);
    else if (arguments_has(arguments, "man"))
        manual_page(&out, command);
    else
        help_text(&out, command);
    enum status status = console_result(&out, err);
    buffer_free(&out);
    return status;
}

const struct command command_help = {
    .name = "help",
    .summary = "describe a command; print man pages and shell completions",
    .usage = "[COMMAND] [--man | --completion SHELL]",
    .description = "Describes fwprof or one of its commands. An installed fwprof has its man pages "
                   "and completions in place already.",
    .max_operands = 1,
    .options = {options},
    .examples =
        (const struct example[]){
            {"Read about a command.", "fwprof help record"},
            {"Turn completion on in this shell.", "source <(fwprof help --completion bash)"},
            {0},
        },
    .run = run,
};
