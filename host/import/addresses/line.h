/* Picks the numbers out of one line of a list of addresses, whatever stands around them. */
#ifndef IMPORT_ADDRESSES_LINE_H
#define IMPORT_ADDRESSES_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum address_label {
    LABEL_NONE,
    LABEL_PC,    /* After "pc", GDB's "$1 =" or "#0", or the sample register's address. */
    LABEL_COUNT, /* After "count", "samples" or the like. */
    LABEL_OTHER, /* After another register's name, or elsewhere in a backtrace. */
};

/* Without a prefix or a suffix, digits may be of either base. */
struct address_number {
    uint64_t hexadecimal;
    uint64_t decimal;
    bool marked_hexadecimal; /* By 0x, or h. */
    bool may_be_decimal;
    bool zero_padded;
    bool too_large; /* For 64 bits, in any base that it may be of. */
    enum address_label label;
    unsigned field; /* From 0. */
};

/* Set `rest` and `separator`, and zero the others. */
struct address_scanner {
    const char *rest;
    char separator; /* Of fields; with 0, every word is a field. */
    unsigned field;
    bool in_quotes;
    bool in_frame; /* Of a backtrace, where only the first word may be the PC. */
    enum address_label label;
    bool met_word; /* One that does not start with a digit. */
};

/* False at the end of the line. Passes over comments, <symbols>, times and fractions. */
bool addresses_next_number(struct address_scanner *scanner, struct address_number *number);

/* A line that names columns. A field is -1 where there is none. */
struct address_header {
    char separator;
    int address_field;
    int count_field;
    unsigned words;
};

bool addresses_parse_header(const char *line, struct address_header *header);

#endif
