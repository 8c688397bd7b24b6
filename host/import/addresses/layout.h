/* Works out from the first lines of a list which number of a line is the address, in which base. */
#ifndef IMPORT_ADDRESSES_LAYOUT_H
#define IMPORT_ADDRESSES_LAYOUT_H

#include "base/error.h"
#include "import/addresses/line.h"

struct image;

struct address_layout {
    enum {
        LAYOUT_HEADER,   /* A line names the columns. */
        LAYOUT_LABELLED, /* Each address follows "pc" or the like. */
        LAYOUT_COLUMNS,  /* Each line has the same few numbers. */
        LAYOUT_ALL,      /* Every number is an address. */
    } kind;
    char separator;
    /* Fields under a header; otherwise places among a line's numbers. -1 for no count. */
    int address_column;
    int count_column;
    unsigned columns;
    bool marked;       /* Addresses have 0x, so that what lacks it is none. */
    bool wordy;        /* Words stand beside the addresses, so a bare number among words is one. */
    bool decimal;      /* Those that lack it are decimal. */
    size_t first_line; /* The index of the first line after titles and the header. */
};

/* What a line holds, read one sample at a time. Set the first two, and zero the rest. */
struct address_row {
    const struct address_layout *layout;
    struct address_scanner scanner;
    bool ended;
};

enum address_result {
    ADDRESS_FOUND,
    ADDRESS_NONE,
    ADDRESS_TOO_LARGE,
    ADDRESS_BAD_COUNT,
};

/* An error says what is ambiguous, and how to mend it; it does not name the file. */
enum status addresses_find_layout(const char *const *lines, size_t count, const struct image *image,
                                  struct address_layout *layout, struct error *err);
enum address_result addresses_next(struct address_row *row, uint64_t *address, uint64_t *count);

#endif
