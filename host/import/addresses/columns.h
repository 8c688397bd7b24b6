/*
 * Which number of a list's line is the PC, and which the count. Every other one must be accounted
 * for, or there is an error or a warning. docs/reference/imports.md has the rules.
 */
#ifndef IMPORT_ADDRESSES_COLUMNS_H
#define IMPORT_ADDRESSES_COLUMNS_H

#include "import/addresses/line.h"

enum {
    MAX_COLUMNS = 24,
    NO_COLUMN = MAX_COLUMNS, /* A row has no number there. */
    MAX_HEAD_LINES = 1000,
    LARGE_NUMBER = 0x1000000, /* In hexadecimal: too large to be in the code by chance. */
};

struct row {
    struct number numbers[MAX_COLUMNS + 1];
    unsigned width;    /* May be more than there are numbers. */
    unsigned labelled; /* The column that has the PC's label. */
    bool has_words;
};

struct columns {
    const struct image *image;
    char separator; /* Where it is set, columns are cells; otherwise they are a line's numbers. */
    unsigned label; /* If not 0, the name that finds the PC. */
    unsigned pc, count;
    bool many; /* Every number from `pc` on is one. */
    bool decimal;

    /* What a usual row is like. */
    unsigned width;
    bool marked, after_words, has_words;

    bool repeats;        /* An address occurs twice in the first lines. */
    bool settled;        /* More lines could not well change any of this. */
    const char *warning; /* A code or null, and its text. */
    struct error doubt;
};

/*
 * Works them out from the first lines, or from `names` as --columns has them, which may be null.
 * STATUS_END means that nothing looks like an address. No message names the file.
 */
enum status columns_find(struct columns *columns, const char *const *lines, size_t count,
                         const char *names, const struct image *image, struct error *err);
void columns_read_row(const struct columns *columns, const char *line, struct row *row);
/* Wrong usage unless that is a value for --columns. */
enum status columns_check_names(const char *names, struct error *err);

#endif
