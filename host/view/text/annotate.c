/* The heading, and what the two listings share. */
#include "view/text/annotate.h"

#include "base/text.h"
#include "os/file.h"

#include <inttypes.h>
#include <string.h>

enum {
    TAB_WIDTH = 4
};

#define HOT_SHARE 0.10
#define WARM_SHARE 0.02

static bool has_totals(const struct annotation *annotation)
{
    return annotation->cost.total != annotation->cost.self;
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

void annotate_heading(struct buffer *out, const struct annotate_view *view,
                      const struct annotation *annotation)
{
    const struct profile *profile = annotation->profile;
    const struct function *function = &profile->functions.items[annotation->function];
    const struct terminal *terminal = &view->terminal;
    struct cost cost = annotation->cost;
    if (function->file && function->line)
        table_paragraph(out, terminal, COLOUR_BOLD, "%s (%s:%" PRIu32 ")", function->name,
                        path_base_name(function->file), function->line);
    else
        table_paragraph(out, terminal, COLOUR_BOLD, "%s", function->name);

    char total[80] = "";
    if (has_totals(annotation))
        snprintf(total, sizeof total, "; %.1f%% with %s", 100 * share(cost.total, profile->total),
                 profile->meta.has_stacks ? "callees" : "sleep");
    table_paragraph(out, terminal, COLOUR_PLAIN,
                    "%s %s, %.1f%% of the profile%s. The shares below are of this function.",
                    text_count(cost.self).text, profile_unit_name(profile->meta.unit),
                    100 * share(cost.self, profile->total), total);
}

void listing_begin(struct listing *listing, struct annotate_view *view,
                   const struct annotation *annotation, const char *title, struct error *err)
{
    *listing = (struct listing){
        .view = view,
        .annotation = annotation,
        .columns = {{"Self"}, {has_totals(annotation) ? "Total" : NULL}},
        .err = err,
    };
    listing->table =
        (struct table){&view->terminal, listing->columns, ARRAY_COUNT(listing->columns), title};
}

const struct source_file *listing_open(struct listing *listing, const char *path)
{
    struct annotate_view *view = listing->view;
    const struct source_file *file = NULL;
    if (!path || listing->status != STATUS_OK)
        return NULL;
    listing->status = sources_open(&view->sources, path, &file, listing->err);
    if (!file && !view->missing_source)
        view->missing_source = path;
    if (file && (!view->newest_source || file->modified > view->newest_source->modified))
        view->newest_source = file;
    return file;
}

void listing_append_source(struct listing *listing, const char *line)
{
    for (size_t column = 0; line && *line;) {
        size_t size = strcspn(line, "\t");
        buffer_append(&listing->text, line, size);
        line += size;
        column += size;
        if (*line) {
            size = TAB_WIDTH - column % TAB_WIDTH;
            buffer_repeat(&listing->text, ' ', size);
            column += size;
            line++;
        }
    }
}

static enum colour heat_of(double fraction)
{
    return fraction >= HOT_SHARE    ? COLOUR_RED
           : fraction >= WARM_SHARE ? COLOUR_YELLOW
                                    : COLOUR_PLAIN;
}

static void share_cell(struct table *table, uint64_t part, uint64_t whole)
{
    double fraction = share(part, whole);
    if (!part)
        table_blank(table);
    else if (fraction < 0.0005)
        table_cell(table, COLOUR_PLAIN, "<0.1%%");
    else
        table_cell(table, heat_of(fraction), "%.1f%%", 100 * fraction);
}

void listing_row(struct listing *listing, struct cost cost, enum colour colour)
{
    struct cost whole = listing->annotation->cost;
    double self = share(cost.self, whole.self);
    double total = share(cost.total, whole.total);
    share_cell(&listing->table, cost.self, whole.self);
    share_cell(&listing->table, cost.total, whole.total);
    while (listing->text.size && listing->text.data[listing->text.size - 1] == ' ')
        buffer_truncate(&listing->text, listing->text.size - 1);
    table_label(&listing->table,
                colour == COLOUR_PLAIN ? heat_of(self > total ? self : total) : colour,
                buffer_text(&listing->indentation), buffer_text(&listing->text));
    buffer_truncate(&listing->indentation, 0);
    buffer_truncate(&listing->text, 0);
}

enum status listing_finish(struct listing *listing, struct buffer *out)
{
    out->failed |= listing->indentation.failed || listing->text.failed;
    buffer_u8(out, '\n');
    table_finish(&listing->table, out);
    buffer_free(&listing->indentation);
    buffer_free(&listing->text);
    return listing->status == STATUS_OK ? buffer_status(out, listing->err) : listing->status;
}
