/*
 * What a command is. Parsing, --help, the man pages and shell completion all come from this one
 * description. The file cli/commands/NAME.c defines `const struct command command_NAME`, and the
 * build lists it.
 */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/error.h"
#include "base/options.h"

enum exit_status {
    EXIT_STATUS_OK = 0,
    EXIT_STATUS_FAILED = 1,
    EXIT_STATUS_USAGE = 2,
    EXIT_STATUS_REGRESSION = 3,
};

struct example {
    const char *purpose; /* A sentence. Null ends a list. */
    const char *line;
};

enum {
    COMMAND_MAX_OPTION_LISTS = 6
};

struct command {
    const char *name;
    const char *summary;     /* One line in lower case, with no full stop. */
    const char *usage;       /* What follows "fwprof NAME". */
    const char *description; /* Paragraphs, with a line end between them. */
    size_t min_operands;
    size_t max_operands;
    bool passes_on; /* Takes another program's arguments after "--". */
    /* Several lists, so that commands can share some. Unused entries are null. */
    const struct option *options[COMMAND_MAX_OPTION_LISTS];
    const struct example *examples;
    /*
     * The caller prints `err` and picks the exit status from the result. A command that succeeds
     * may pick its own, through `exit_status`.
     */
    enum status (*run)(const struct arguments *arguments, int *exit_status, struct error *err);
};

/* Every command, in the order of the help; null past the last. */
const struct command *command_at(size_t index);
/* An unknown name is wrong usage, and the message offers a near one. */
enum status command_find(const char *name, const struct command **command, struct error *err);
/* Every option of a command, through all its lists; null past the last. */
const struct option *command_option_at(const struct command *command, size_t index);

/* Whether its value is named like "FILE...": then it takes the following words that no operand
 * needs. */
bool option_takes_list(const struct option *option);
/* Takes the words after the command's name. The result points into them. */
enum status arguments_parse(struct arguments *arguments, const struct command *command, int count,
                            char *const *words, struct error *err);

#endif
