/* The lines of a text file, however it was saved, in constant memory. */
#ifndef OS_LINES_H
#define OS_LINES_H

#include "os/file.h"

enum {
    LINES_MAX_LENGTH = 64 * 1024
};

enum lines_encoding {
    LINES_BYTES,
    LINES_UTF16_LITTLE,
    LINES_UTF16_BIG,
};

/*
 * Reads UTF-8 and UTF-16, with or without a byte-order mark, and LF, CRLF or CR line ends.
 * Terminal escape sequences and zero bytes are left out. Set `input`, and zero the rest.
 */
struct lines {
    struct input *input;
    uint64_t number;    /* Of the line last given, from 1. */
    bool too_long;      /* That line was cut to LINES_MAX_LENGTH bytes. */
    bool unterminated;  /* That line ended with the file, and so may be incomplete. */
    struct buffer text; /* That line. */

    bool started;
    enum lines_encoding encoding;
    bool after_return;
    size_t chunk_size;
    size_t chunk_used;
    char chunk[4096];
};

/* Gives the next line as UTF-8 without its line end, valid until the next call; null at the end. */
enum status lines_next(struct lines *lines, const char **line, struct error *err);
/* Says whether more has come by `deadline`, or the end. Only a live input can be unready. */
enum status lines_wait(struct lines *lines, double deadline, bool *ready, struct error *err);
/* Leaves the input open. */
void lines_free(struct lines *lines);

#endif
