/* What an output stream can show. */
#ifndef OS_TERMINAL_H
#define OS_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct terminal {
    bool interactive; /* A terminal that can redraw a line. */
    bool colour;      /* The same, and NO_COLOR is not set. */
    bool unicode;     /* The locale is UTF-8; on Windows, it is a console. */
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

/* Called first of all. Makes the standard streams carry bytes unchanged, and text as UTF-8. */
void terminal_prepare(void);
/* The type of terminal to name to curses. Null leaves that to TERM. */
const char *terminal_type(void);

struct terminal terminal_of(FILE *stream);
/* The escape sequence that selects a colour; "" where there is to be none. */
const char *terminal_colour(const struct terminal *terminal, enum colour colour);

#endif
