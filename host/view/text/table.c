#include "view/text/table.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum {
    GAP = 2,
    LABEL_CELLS = 2,   /* The indentation and the name. */
    WANTED_LABEL = 34, /* Spare columns go until labels have this much. */
    NARROWEST_NAME = 16,
    EIGHTHS = 8,
};

static const char *const blocks[EIGHTHS] = {"▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};

static void start_cell(struct table *table, enum colour colour)
{
    if (table->cells.count > 0)
        buffer_u8(&table->texts, 0);
    if (!vector_push(&table->cells, ((struct table_cell){table->texts.size, colour})))
        table->texts.failed = true;
}

void table_cell(struct table *table, enum colour colour, const char *format, ...)
{
    start_cell(table, colour);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&table->texts, format, arguments);
    va_end(arguments);
}

void table_blank(struct table *table)
{
    start_cell(table, COLOUR_PLAIN);
}

void table_share(struct table *table, uint64_t part, uint64_t whole, bool heat)
{
    if (whole == 0) {
        table_blank(table);
        return;
    }
    double percent = 100 * (double)part / (double)whole;
    enum colour colour = percent >= 10 ? COLOUR_RED : percent >= 2 ? COLOUR_YELLOW : COLOUR_PLAIN;
    table_cell(table, heat ? colour : COLOUR_PLAIN, "%.2f%%", percent);
}

void table_bar(struct table *table, double fraction)
{
    start_cell(table, COLOUR_CYAN);
    long left = lround(fmin(fmax(fraction, 0), 1) * TABLE_BAR_WIDTH * EIGHTHS);
    for (int i = 0; i < TABLE_BAR_WIDTH; i++, left -= EIGHTHS) {
        if (!table->terminal->unicode || left <= 0)
            buffer_u8(&table->texts, left >= EIGHTHS / 2 ? '#' : ' ');
        else
            buffer_string(&table->texts, blocks[(left < EIGHTHS ? left : EIGHTHS) - 1]);
    }
}

void table_label(struct table *table, enum colour colour, const char *indentation, const char *name)
{
    table_cell(table, COLOUR_DIM, "%s", indentation);
    table_cell(table, colour, "%s", name);
}

void table_gap(struct table *table)
{
    for (size_t i = 0; i < table->column_count + LABEL_CELLS; i++)
        table_blank(table);
}

static const char *text_of(const struct table *table, const struct table_cell *cell)
{
    return buffer_text(&table->texts) + cell->text;
}

/* Sets each column's width, 0 for one that is left out, and gives the room left for labels. */
static size_t lay_out(const struct table *table, size_t *widths)
{
    size_t count = table->column_count;
    size_t label = 0;
    for (size_t i = 0; i < count; i++)
        widths[i] = table->columns[i].title ? text_width(table->columns[i].title) : 0;
    for (size_t row = 0; row < table->cells.count; row += count + LABEL_CELLS) {
        const struct table_cell *cells = &table->cells.items[row];
        for (size_t i = 0; i < count; i++) {
            size_t width = table->columns[i].title ? text_width(text_of(table, &cells[i])) : 0;
            widths[i] = width > widths[i] ? width : widths[i];
        }
        size_t width = text_width(text_of(table, &cells[count])) +
                       text_width(text_of(table, &cells[count + 1]));
        label = width > label ? width : label;
    }

    size_t limit = table->terminal->width;
    while (limit) {
        size_t used = 0;
        size_t victim = count;
        for (size_t i = 0; i < count; i++) {
            used += widths[i] ? widths[i] + GAP : 0;
            if (widths[i] && table->columns[i].drop_order >
                                 (victim < count ? table->columns[victim].drop_order : 0))
                victim = i;
        }
        if (victim == count || used + (label < WANTED_LABEL ? label : WANTED_LABEL) <= limit)
            return limit > used + NARROWEST_NAME ? limit - used : NARROWEST_NAME;
        widths[victim] = 0;
    }
    return SIZE_MAX;
}

static void append_coloured(struct buffer *out, const struct terminal *terminal, enum colour colour,
                            const char *text, size_t room)
{
    bool coloured = colour != COLOUR_PLAIN && *text;
    buffer_string(out, coloured ? terminal_colour(terminal, colour) : "");
    text_append_fitted(out, text, room);
    buffer_string(out, coloured ? terminal_colour(terminal, COLOUR_PLAIN) : "");
}

static void append_figure(struct buffer *out, const struct terminal *terminal, enum colour colour,
                          const char *text, size_t width)
{
    if (width == 0)
        return;
    buffer_repeat(out, ' ', width - text_width(text));
    append_coloured(out, terminal, colour, text, width);
    buffer_repeat(out, ' ', GAP);
}

static void end_line(struct buffer *out)
{
    while (out->size > 0 && out->data[out->size - 1] == ' ')
        buffer_truncate(out, out->size - 1);
    buffer_u8(out, '\n');
}

static void append_rows(const struct table *table, struct buffer *out)
{
    const struct terminal *terminal = table->terminal;
    size_t count = table->column_count;
    size_t widths[TABLE_MAX_COLUMNS];
    size_t room = lay_out(table, widths);
    for (size_t i = 0; i < count; i++)
        append_figure(out, terminal, COLOUR_BOLD, table->columns[i].title, widths[i]);
    append_coloured(out, terminal, COLOUR_BOLD, table->label_title, room);
    end_line(out);

    for (size_t row = 0; row < table->cells.count; row += count + LABEL_CELLS) {
        const struct table_cell *cells = &table->cells.items[row];
        for (size_t i = 0; i < count; i++)
            append_figure(out, terminal, cells[i].colour, text_of(table, &cells[i]), widths[i]);
        const char *indentation = text_of(table, &cells[count]);
        size_t indent = text_width(indentation) < room / 2 ? text_width(indentation) : room / 2;
        append_coloured(out, terminal, cells[count].colour, indentation, indent);
        append_coloured(out, terminal, cells[count + 1].colour, text_of(table, &cells[count + 1]),
                        room - indent);
        end_line(out);
    }
}

void table_finish(struct table *table, struct buffer *out)
{
    if (table->texts.failed)
        out->failed = true;
    else
        append_rows(table, out);
    vector_free(&table->cells);
    buffer_free(&table->texts);
}

void table_paragraph(struct buffer *out, const struct terminal *terminal, enum colour colour,
                     const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);

    buffer_string(out, colour == COLOUR_PLAIN ? "" : terminal_colour(terminal, colour));
    text_append_wrapped(out, buffer_text(&text), 0, 2,
                        terminal->width ? terminal->width : SIZE_MAX);
    buffer_string(out, colour == COLOUR_PLAIN ? "" : terminal_colour(terminal, COLOUR_PLAIN));
    out->failed |= text.failed;
    buffer_free(&text);
}
