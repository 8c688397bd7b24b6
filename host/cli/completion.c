/* Completion scripts. Names of commands, options and choices need no quoting; sentences do. */
#include "cli/manual.h"

#include <string.h>

static void append_choices(struct buffer *out, const struct option *option)
{
    for (size_t i = 0; option->choices(i); i++)
        buffer_printf(out, "%s%s", i ? " " : "", option->choices(i));
}

/* The first sentence, without the characters that any of the shells would act on. */
static void append_summary(struct buffer *out, const char *text)
{
    for (; *text && !(text[0] == '.' && (text[1] == ' ' || text[1] == '\0')); text++) {
        if (!strchr("'\\[]", *text))
            buffer_u8(out, *text == ':' ? (uint8_t)',' : (uint8_t)*text);
    }
}

static void append_bash_command(struct buffer *out, const struct command *command)
{
    const struct option *option;
    buffer_printf(out, "    %s)\n        case $previous in\n", command->name);
    for (size_t i = 0; (option = command_option_at(command, i)) != NULL; i++) {
        if (option->kind == OPTION_FLAG)
            continue;
        buffer_printf(out, "        --%s", option->name);
        if (option->letter)
            buffer_printf(out, " | -%c", option->letter);
        if (option->kind == OPTION_CHOICE) {
            buffer_string(out, ") words='");
            append_choices(out, option);
            buffer_string(out, "' ;;\n");
        } else {
            buffer_string(out, ") return ;;\n");
        }
    }
    buffer_string(out, "        *) [[ $current == -* ]] && words='");
    for (size_t i = 0; (option = command_option_at(command, i)) != NULL; i++)
        buffer_printf(out, "--%s ", option->name);
    buffer_string(out, "--help' ;;\n        esac\n        ;;\n");
}

void completion_bash(struct buffer *out)
{
    buffer_string(out, "# shellcheck shell=bash\n"
                       "_fwprof() {\n"
                       "    local current=${COMP_WORDS[COMP_CWORD]}\n"
                       "    local previous=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
                       "    ((COMP_CWORD == 1)) && words='");
    for (size_t i = 0; command_at(i); i++)
        buffer_printf(out, "%s ", command_at(i)->name);
    buffer_string(out, "--help --version'\n    ((COMP_CWORD > 1)) && case ${COMP_WORDS[1]} in\n");
    for (size_t i = 0; command_at(i); i++)
        append_bash_command(out, command_at(i));
    buffer_string(out, "    esac\n"
                       "    COMPREPLY=()\n"
                       "    while read -r; do COMPREPLY+=(\"$REPLY\"); done "
                       "< <(compgen -W \"$words\" -- \"$current\")\n"
                       "}\n"
                       "complete -o default -F _fwprof fwprof\n");
}

static void append_zsh_option(struct buffer *out, const struct option *option, const char *dashes,
                              const char *name)
{
    buffer_printf(out, " \\\n        '%s%s%s[", option->repeats ? "*" : "", dashes, name);
    append_summary(out, option->help);
    buffer_u8(out, ']');
    if (option->kind == OPTION_CHOICE) {
        buffer_string(out, ":value:(");
        append_choices(out, option);
        buffer_u8(out, ')');
    } else if (option->kind == OPTION_RANGE) {
        buffer_string(out, ":start: :end: ");
    } else if (option->kind != OPTION_FLAG) {
        buffer_string(out, option->kind == OPTION_PATH ? ":file:_files" : ":value: ");
    }
    buffer_u8(out, '\'');
}

void completion_zsh(struct buffer *out)
{
    const struct command *command;
    const struct option *option;
    buffer_string(out, "#compdef fwprof\nif ((CURRENT == 2)); then\n    local -a names=(\n");
    for (size_t i = 0; (command = command_at(i)) != NULL; i++) {
        buffer_printf(out, "        '%s:", command->name);
        append_summary(out, command->summary);
        buffer_string(out, "'\n");
    }
    buffer_string(out, "    )\n    _describe command names\n    return\nfi\n"
                       "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (size_t i = 0; (command = command_at(i)) != NULL; i++) {
        buffer_printf(out, "%s)\n    _arguments '*:file:_files'", command->name);
        for (size_t at = 0; (option = command_option_at(command, at)) != NULL; at++) {
            append_zsh_option(out, option, "--", option->name);
            if (option->letter)
                append_zsh_option(out, option, "-", (char[]){option->letter, '\0'});
        }
        buffer_string(out, "\n    ;;\n");
    }
    buffer_string(out, "esac\n");
}

static void append_fish_option(struct buffer *out, const char *command, const struct option *option)
{
    buffer_printf(out, "complete -c fwprof -n '__fish_seen_subcommand_from %s' -l %s", command,
                  option->name);
    if (option->letter)
        buffer_printf(out, " -s %c", option->letter);
    if (option->kind != OPTION_FLAG)
        buffer_string(out, option->kind == OPTION_PATH ? " -r" : " -x");
    if (option->kind == OPTION_CHOICE) {
        buffer_string(out, " -a '");
        append_choices(out, option);
        buffer_u8(out, '\'');
    }
    buffer_string(out, " -d '");
    append_summary(out, option->help);
    buffer_string(out, "'\n");
}

void completion_fish(struct buffer *out)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)) != NULL; i++) {
        buffer_printf(out, "complete -c fwprof -n __fish_use_subcommand -f -a %s -d '",
                      command->name);
        append_summary(out, command->summary);
        buffer_string(out, "'\n");
        for (size_t at = 0; command_option_at(command, at); at++)
            append_fish_option(out, command->name, command_option_at(command, at));
    }
}
