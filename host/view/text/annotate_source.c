#include "view/text/annotate.h"

#include "os/file.h"

#include <inttypes.h>
#include <string.h>

enum {
    CONTEXT_LINES = 3,
    SHORTEST_ELISION = 8,
    /* Bounds the look for a function's closing brace, and the nesting that is shown. */
    MAX_TAIL = 2000,
    MAX_NESTING = 12,
};

static const struct annotated_line *first_child(const struct annotation *annotation,
                                                uint32_t parent)
{
    size_t low = 0;
    for (size_t high = annotation->lines.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (annotation->lines.items[middle].parent < parent)
            low = middle + 1;
        else
            high = middle;
    }
    return annotation->lines.items + low;
}

static bool is_child(const struct annotation *annotation, const struct annotated_line *line,
                     uint32_t parent)
{
    return line < annotation->lines.items + annotation->lines.count && line->parent == parent;
}

static void indent(struct listing *listing, unsigned nesting)
{
    buffer_string(&listing->indentation, nesting ? "     " : "");
    for (unsigned i = 0; i < nesting; i++)
        buffer_string(&listing->indentation, " >");
    buffer_string(&listing->indentation, nesting ? " " : "");
}

static void write_line(struct listing *listing, const struct source_file *file, uint32_t number,
                       unsigned nesting, struct cost cost)
{
    const char *text = source_text(file, number);
    indent(listing, nesting);
    buffer_printf(&listing->indentation, "%*" PRIu32 "%s", nesting ? 0 : 5, number,
                  text && *text ? "  " : "");
    listing_append_source(listing, text && nesting ? text + strspn(text, " \t") : text);
    listing_row(listing, cost, COLOUR_PLAIN);
}

/* The lines from `first` up to `end`, which cost nothing. */
static void write_context(struct listing *listing, const struct source_file *file, uint32_t first,
                          uint32_t end)
{
    for (uint32_t number = first; number < end && source_text(file, number); number++) {
        uint32_t left = end - number;
        if (!listing->view->shows_all && number == first + CONTEXT_LINES &&
            left >= SHORTEST_ELISION + CONTEXT_LINES) {
            buffer_printf(&listing->text, "       ... %" PRIu32 " lines", left - CONTEXT_LINES);
            listing_row(listing, (struct cost){0}, COLOUR_DIM);
            number = end - CONTEXT_LINES - 1;
        } else {
            write_line(listing, file, number, 0, (struct cost){0});
        }
    }
}

/* A function ends at the first brace that is indented no more than its first line. */
static uint32_t end_of_function(const struct source_file *file, uint32_t start, uint32_t last)
{
    const char *text = source_text(file, start);
    size_t margin = text ? strspn(text, " \t") : 0;
    for (uint32_t number = last; number - last < MAX_TAIL && (text = source_text(file, number));
         number++) {
        size_t spaces = strspn(text, " \t");
        if (spaces <= margin && (text[spaces] == '}' || (number == start && strchr(text, '}'))))
            return number + 1;
    }
    return last + 1 + CONTEXT_LINES;
}

static void write_origin(struct listing *listing, const struct source_line *source,
                         unsigned nesting)
{
    const struct function *function =
        &listing->annotation->profile->functions.items[source->function];
    const char *file = source->file ? path_base_name(source->file) : "no source line";
    indent(listing, nesting);
    if (nesting)
        buffer_printf(&listing->text, "inlined %s (%s)", function->name, file);
    else
        buffer_string(&listing->text, file);
    listing_row(listing, (struct cost){0}, COLOUR_CYAN);
}

static void write_children(struct listing *listing, uint32_t parent, unsigned nesting);

/* Writes the lines from `line` on that share its function and file, and gives the one after. */
static const struct annotated_line *write_group(struct listing *listing,
                                                const struct annotated_line *line, unsigned nesting)
{
    const struct annotation *annotation = listing->annotation;
    const struct annotated_line *first = line;
    const struct function *function = &annotation->profile->functions.items[line->source.function];
    const struct source_file *file = listing_open(listing, line->source.file);
    bool at_home = !nesting && function->file == line->source.file && function->line;
    uint32_t next = at_home ? function->line : 0;
    if (!at_home || !file || first != annotation->lines.items)
        write_origin(listing, &line->source, nesting);

    for (;
         is_child(annotation, line, first->parent) &&
         line->source.function == first->source.function && line->source.file == first->source.file;
         line++) {
        uint32_t number = line->source.line;
        if (!nesting && next)
            write_context(listing, file, next, number);
        write_line(listing, file, number, nesting, line->cost);
        if (nesting < MAX_NESTING)
            write_children(listing, line->number, nesting + 1);
        next = number >= next ? number + 1 : next;
    }
    if (at_home && next > function->line)
        write_context(listing, file, next, end_of_function(file, function->line, next - 1));
    return line;
}

static void write_children(struct listing *listing, uint32_t parent, unsigned nesting)
{
    const struct annotated_line *line = first_child(listing->annotation, parent);
    while (is_child(listing->annotation, line, parent))
        line = write_group(listing, line, nesting);
}

enum status annotate_source(struct buffer *out, struct annotate_view *view,
                            const struct annotation *annotation, struct error *err)
{
    /* Lines with no file sort first, so this is code without any. */
    if (!annotation->lines.count ||
        !annotation->lines.items[annotation->lines.count - 1].source.file)
        return STATUS_OK;
    struct listing listing;
    listing_begin(&listing, view, annotation, " Line  Source", err);
    write_children(&listing, 0, 0);
    return listing_finish(&listing, out);
}
