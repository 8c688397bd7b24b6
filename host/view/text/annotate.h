/* Source and disassembly, with each line's and each instruction's share of a function. */
#ifndef VIEW_TEXT_ANNOTATE_H
#define VIEW_TEXT_ANNOTATE_H

#include "view/annotation.h"
#include "view/disassembly.h"
#include "view/source.h"
#include "view/text/table.h"

/* Set the first three members, add any source mappings, and zero the rest. */
struct annotate_view {
    struct terminal terminal;
    struct image *image; /* Null where only source is shown. */
    bool shows_all;      /* Even long stretches that cost nothing. */

    struct sources sources;
    struct disassembler disassembler;
    const char
        *missing_source; /* The first file that was not found, as a profile or image has it. */
    const struct source_file *newest_source;
};

void annotate_heading(struct buffer *out, const struct annotate_view *view,
                      const struct annotation *annotation);
/* The lines in the order of the source, with inlined ones below their call. */
enum status annotate_source(struct buffer *out, struct annotate_view *view,
                            const struct annotation *annotation, struct error *err);
/* The instructions in the order of their addresses, each run of them below its source line. */
enum status annotate_code(struct buffer *out, struct annotate_view *view,
                          const struct annotation *annotation, struct error *err);

/* For the two listings. */

struct listing {
    struct annotate_view *view;
    const struct annotation *annotation;
    struct table_column columns[2];
    struct table table;
    struct buffer indentation; /* The start of the next row, and its text. */
    struct buffer text;
    enum status status;
    struct error *err;
};

void listing_begin(struct listing *listing, struct annotate_view *view,
                   const struct annotation *annotation, const char *title, struct error *err);
/* Null where it cannot be found, or on an error, which sticks. */
const struct source_file *listing_open(struct listing *listing, const char *path);
/* Appends a source line to `text`, with its tabs expanded. */
void listing_append_source(struct listing *listing, const char *line);
/* Ends a row, and empties `indentation` and `text`. COLOUR_PLAIN becomes the colour of its heat. */
void listing_row(struct listing *listing, struct cost cost, enum colour colour);
enum status listing_finish(struct listing *listing, struct buffer *out);

#endif
