/* Picks the numbers out of one line of a list of addresses, whatever stands around them. */
#ifndef IMPORT_ADDRESSES_LINE_H
#define IMPORT_ADDRESSES_LINE_H

#include "image/image.h"

/* What the words of a label or a heading say. None is set where there is no name. */
enum name_bit {
    NAME_PC = 1,      /* Also GDB's "$1 =", and the address of the PC sample register. */
    NAME_ADDRESS = 2, /* The PC, if nothing else is. */
    NAME_COUNT = 4,
    NAME_REGISTER = 8, /* Another one, or a caller. */
    NAME_NO_COUNT = 16,
    NAME_UNKNOWN = 32,
};

struct slice {
    const char *start;
    const char *end;
};

/* Without 0x or h, digits may be of either base. */
struct number {
    struct slice text; /* Null where there is no number. */
    uint64_t hexadecimal;
    uint64_t decimal;
    double value;     /* Of any kind, to compare with others. */
    bool whole;       /* Not so "1.5", "12ms", "-4" or "50%". */
    bool marked;      /* By 0x, or h. */
    bool is_decimal;  /* It can be read so. */
    bool padded;      /* With zeros. */
    bool too_large;   /* For 64 bits. */
    bool rounded;     /* As in 1.34E+08. */
    bool after_words; /* In its line. */
    unsigned name;
};

/* Set the first two, and zero the rest. */
struct scanner {
    struct slice rest;
    const struct image *image; /* May be null. */
    bool met_word;
    bool met_mark;
};

struct slice line_whole(const char *line);
/* False at the end. Passes over comments, <symbols>, dates, times of day and other registers. */
bool line_next_number(struct scanner *scanner, struct number *number);
/* Takes the next cell of a table's row from `rest`. A separator of ' ' stands for any blanks. */
bool line_next_cell(struct slice *rest, char separator, struct slice *cell);
bool line_starts_comment(const char *text);
unsigned line_name_of(struct slice text);
/* Whether it is in the firmware's code, in some base that it can be read in. */
bool number_is_code(const struct number *number, const struct image *image);

#endif
