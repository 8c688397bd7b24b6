/*
 * What a command is. Parsing, --help, the man pages and shell completion all come from this one
 * description. The file cli/commands/NAME.c defines `const struct command command_NAME`, and the
 * build lists it.
 */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/error.h"
#include "base/vector.h"

#include <stdint.h>

enum exit_status {
    EXIT_STATUS_OK = 0,
    EXIT_STATUS_FAILED = 1,
    EXIT_STATUS_USAGE = 2,
    EXIT_STATUS_REGRESSION = 3,
};

enum option_kind {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_PATH,    /* Text that completes as a file name. */
    OPTION_CHOICE,  /* One of `choices`. */
    OPTION_INTEGER, /* Zero or more, in decimal or with 0x. */
    OPTION_COUNT,   /* The same, above zero. */
    OPTION_REAL,    /* A finite number, zero or more. */
    OPTION_AMOUNT,  /* The same, above zero. */
    OPTION_RANGE,   /* Two addresses, the first the lower. */
};

struct option {
    const char *name; /* Without the dashes. Null ends a list. */
    enum option_kind kind;
    const char *value; /* The value's name in the help, such as "SECONDS". */
    const char *help;  /* Whole sentences. */
    char letter;       /* The short form, or 0. */
    bool repeats;
    /* For OPTION_CHOICE: the choice with that index, and null past the last. */
    const char *(*choices)(size_t index);
};

struct example {
    const char *purpose; /* A sentence. Null ends a list. */
    const char *line;
};

struct given_option {
    const struct option *option;
    const char *values[2];
};

/* A command line that has passed the checks that the description allows. */
struct arguments {
    VECTOR(const char *) operands;
    VECTOR(const char *) passed_on; /* What followed "--". */
    VECTOR(struct given_option) options;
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

/* Takes the words after the command's name. The result points into them. */
enum status arguments_parse(struct arguments *arguments, const struct command *command, int count,
                            char *const *words, struct error *err);
void arguments_free(struct arguments *arguments);

/* Each gives `fallback` for an option that was not given. */
bool arguments_has(const struct arguments *arguments, const char *name);
const char *arguments_text(const struct arguments *arguments, const char *name,
                           const char *fallback);
uint64_t arguments_integer(const struct arguments *arguments, const char *name, uint64_t fallback);
double arguments_real(const struct arguments *arguments, const char *name, double fallback);
/* The index of the choice. */
size_t arguments_choice(const struct arguments *arguments, const char *name, size_t fallback);
/* The value of a repeating option; null past the last. */
const char *arguments_nth(const struct arguments *arguments, const char *name, size_t index);
/* False where it was not given. */
bool arguments_range(const struct arguments *arguments, const char *name, uint64_t *start,
                     uint64_t *end);

#endif
