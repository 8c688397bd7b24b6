/* Columns of figures with a name at the end, fitted to a terminal. */
#ifndef VIEW_TEXT_TABLE_H
#define VIEW_TEXT_TABLE_H

#include "base/buffer.h"
#include "base/vector.h"
#include "os/terminal.h"

enum {
    TABLE_MAX_COLUMNS = 12,
    TABLE_BAR_WIDTH = 10,
};

struct table_column {
    const char *title; /* Null leaves the column out; its cells are still given. */
    /* Where names need the room, the column with the highest number goes first. 0 always stays. */
    unsigned drop_order;
};

struct table_cell {
    size_t text; /* Where it starts in `texts`. */
    enum colour colour;
};

/* Set the first four members and zero the rest. A row is a cell for each column, then a label. */
struct table {
    const struct terminal *terminal;
    const struct table_column *columns;
    size_t column_count;
    const char *label_title;

    VECTOR(struct table_cell) cells;
    struct buffer texts; /* Its `failed` stands for the whole table. */
};

void table_cell(struct table *table, enum colour colour, const char *format, ...) PRINTF_LIKE(3, 4);
void table_blank(struct table *table);
/* A percentage of `whole`, coloured by its size if `heat` is set. Blank where `whole` is 0. */
void table_share(struct table *table, uint64_t part, uint64_t whole, bool heat);
/* A bar that is full at 1. */
void table_bar(struct table *table, double fraction);
/* Ends a row. `indentation` comes first; `name` is a user's text, shortened only to fit a terminal.
 */
void table_label(struct table *table, enum colour colour, const char *indentation,
                 const char *name);
/* An empty line. */
void table_gap(struct table *table);

/* Appends the table, and frees it. */
void table_finish(struct table *table, struct buffer *out);

/* A paragraph that is broken to the terminal's width. */
void table_paragraph(struct buffer *out, const struct terminal *terminal, enum colour colour,
                     const char *format, ...) PRINTF_LIKE(4, 5);

#endif
