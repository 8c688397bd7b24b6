/* What an output stream can show. */
#ifndef OS_TERMINAL_H
#define OS_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct terminal {
    bool interactive; /* A terminal that can redraw a line. */
    bool colour;      /* The same, and NO_COLOR is not set. */
    bool unicode;     /* The locale is UTF-8. */
    size_t width;     /* Columns. In a pipe, COLUMNS, or 0 for no limit. */
};

enum colour {
    COLOUR_PLAIN,
    COLOUR_BOLD,
    COLOUR_DIM,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_YELLOW,
    COLOUR_CYAN,
};

struct terminal terminal_of(FILE *stream);
/* The escape sequence that selects a colour; "" where there is to be none. */
const char *terminal_colour(const struct terminal *terminal, enum colour colour);

#endif
