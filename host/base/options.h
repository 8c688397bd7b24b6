/*
 * The description of a command-line option, and the values that were given. Each part of the
 * program describes and reads its own; cli/ parses the command line and writes the help.
 */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include "base/error.h"
#include "base/vector.h"

#include <stdint.h>

enum option_kind {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_PATH,    /* Text that completes as a file name. */
    OPTION_CHOICE,  /* One of `choices`. */
    OPTION_INTEGER, /* Zero or more, in decimal or with 0x. */
    OPTION_COUNT,   /* The same, above zero. */
    OPTION_REAL,    /* A finite number, zero or more. */
    OPTION_AMOUNT,  /* The same, above zero. */
    OPTION_TIME,    /* Seconds, zero or more, or a number with a unit: 10ms. */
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
    uint64_t most; /* For a whole number: the largest, or 0 for any. */
    /* Makes the entry stand for other lists: the one with that index, and null past the last. */
    const struct option *(*lists)(size_t index);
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

/* Wrong usage unless the values are what the option takes. */
enum status option_check(const struct given_option *given, struct error *err);

void arguments_free(struct arguments *arguments);

/* Each gives `fallback` for an option that was not given. */
bool arguments_has(const struct arguments *arguments, const char *name);
const char *arguments_text(const struct arguments *arguments, const char *name,
                           const char *fallback);
uint64_t arguments_integer(const struct arguments *arguments, const char *name, uint64_t fallback);
double arguments_real(const struct arguments *arguments, const char *name, double fallback);
double arguments_seconds(const struct arguments *arguments, const char *name, double fallback);
/* The index of the choice. */
size_t arguments_choice(const struct arguments *arguments, const char *name, size_t fallback);
/* The value of a repeating option; null past the last. */
const char *arguments_nth(const struct arguments *arguments, const char *name, size_t index);
/* False where it was not given. */
bool arguments_range(const struct arguments *arguments, const char *name, uint64_t *start,
                     uint64_t *end);

#endif
