#include "base/interrupt.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/help.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

enum {
    LARGEST_TYPO = 2
};

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static enum status show_help(const struct command *command, struct error *err)
{
    struct buffer text = {0};
    help_text(&text, command);
    enum status status = console_result(&text, err);
    buffer_free(&text);
    return status;
}

static enum status find_command(const char *name, const struct command **command, struct error *err)
{
    const char *nearest = NULL;
    for (size_t i = 0; (*command = command_at(i)) != NULL; i++) {
        if (strcmp((*command)->name, name) == 0)
            return STATUS_OK;
        if (!nearest && text_distance((*command)->name, name) <= LARGEST_TYPO)
            nearest = (*command)->name;
    }
    error_write(err, "there is no command '%s'", name);
    if (nearest)
        error_append(err, "; did you mean '%s'?", nearest);
    return STATUS_USAGE;
}

static enum status run_command(const struct command *command, int count, char *const *words,
                               int *exit_status, struct error *err)
{
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++) {
        if (asks_for_help(words[i]))
            return show_help(command, err);
    }
    struct arguments arguments;
    enum status status = arguments_parse(&arguments, command, count, words, err);
    if (status == STATUS_OK)
        status = command->run(&arguments, exit_status, err);
    arguments_free(&arguments);
    return status;
}

static enum status dispatch(int count, char *const *words, const struct command **command,
                            int *exit_status, struct error *err)
{
    if (count < 1)
        return error_usage(err, "name a command, such as record, run or report");
    if (strcmp(words[0], "--version") == 0) {
        puts("fwprof " FWPROF_RELEASE);
        return STATUS_OK;
    }
    bool help = asks_for_help(words[0]) || strcmp(words[0], "help") == 0;
    if (help && count == 1)
        return show_help(&help_overview, err);
    enum status status = find_command(words[help], command, err);
    if (status != STATUS_OK)
        return status;
    return help ? show_help(*command, err)
                : run_command(*command, count - 1, words + 1, exit_status, err);
}

int main(int argc, char **argv)
{
    /* Only for the width of characters: numbers keep their point in every locale. */
    setlocale(LC_CTYPE, "");
    interrupt_survive_failed_writes();

    struct error err = {""};
    const struct command *command = NULL;
    int exit_status = EXIT_STATUS_OK;
    enum status status = dispatch(argc - 1, argv + 1, &command, &exit_status, &err);
    if (status == STATUS_OK)
        return exit_status;

    console_note("%s", err.text);
    if (status != STATUS_USAGE)
        return EXIT_STATUS_FAILED;
    if (command)
        fprintf(stderr, "Usage: fwprof %s %s\nSee 'fwprof %s --help'.\n", command->name,
                command->usage, command->name);
    else
        fputs("See 'fwprof --help'.\n", stderr);
    return EXIT_STATUS_USAGE;
}
