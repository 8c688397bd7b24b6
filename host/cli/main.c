#include "cli/console.h"
#include "cli/help.h"
#include "os/signals.h"
#include "os/terminal.h"

#include <stdio.h>
#include <string.h>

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
    enum status status = command_find(asks_for_help(words[0]) ? "help" : words[0], command, err);
    return status == STATUS_OK ? run_command(*command, count - 1, words + 1, exit_status, err)
                               : status;
}

int main(int argc, char **argv)
{
    terminal_prepare();
    signals_survive_failed_writes();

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
