/* Each function between its callers and its callees. */
#include "view/text/report.h"

#include "base/text.h"

#include <inttypes.h>

/* Edges sorted by one of their ends, and for each row and one more, where its own start. */
struct edge_list {
    VECTOR(struct edge) edges;
    VECTOR(size_t) starts;
};

/* In the list, `caller` is the row that an edge is listed under, and `callee` its other end. */
static bool list_edges(struct edge_list *list, const struct summary *summary, bool reversed)
{
    if (!vector_resize(&list->edges, summary->edges.count) ||
        !vector_resize(&list->starts, summary->rows.count + 1))
        return false;
    for (size_t i = 0; i < list->edges.count; i++) {
        struct edge edge = summary->edges.items[i];
        list->edges.items[i] = edge;
        if (reversed) {
            list->edges.items[i].caller = edge.callee;
            list->edges.items[i].callee = edge.caller;
        }
    }
    if (reversed)
        vector_sort(&list->edges, edge_compare);
    size_t at = 0;
    for (size_t row = 0; row < summary->rows.count; row++) {
        while (at < list->edges.count && list->edges.items[at].caller == row)
            at++;
        list->starts.items[row + 1] = at;
    }
    return true;
}

static void add_label(struct table *table, const struct report *report, uint32_t row,
                      enum colour colour, const char *guide)
{
    if (row == MAP_NONE) {
        table_label(table, COLOUR_CYAN, guide, "[interrupt or start-up]");
        return;
    }
    struct buffer label = {0};
    buffer_string(&label, report->labels.of_row.items[row]);
    if (report->summary->cycles.items[row])
        buffer_printf(&label, " <cycle %" PRIu32 ">", report->summary->cycles.items[row]);
    table_label(table, colour, guide, buffer_text(&label));
    table->texts.failed |= label.failed;
    buffer_free(&label);
}

static void add_edges(struct table *table, const struct report *report,
                      const struct edge_list *list, uint32_t row, const char *guide)
{
    for (size_t at = list->starts.items[row]; at < list->starts.items[row + 1]; at++) {
        const struct edge *edge = &list->edges.items[at];
        table_share(table, edge->weight, edge->weight ? report->summary->profile->total : 0, false);
        table_blank(table);
        table_cell(table, COLOUR_PLAIN, "%s", edge->calls ? text_count(edge->calls).text : "");
        add_label(table, report, edge->callee, COLOUR_PLAIN, guide);
    }
}

void report_calls(struct buffer *out, const struct report *report)
{
    const struct summary *summary = report->summary;
    uint64_t whole = summary->profile->total;
    const struct table_column columns[] = {
        {report_total_title(summary), 0},
        {whole ? "Self" : NULL, 0},
        {summary->has_calls ? "Calls" : NULL, 0},
    };
    struct table table = {&report->terminal, columns, ARRAY_COUNT(columns),
                          report_label_title(summary)};
    struct edge_list lists[2] = {0};
    size_t count;
    uint32_t *listed = report_listed_rows(report, &count);
    bool fits =
        listed && list_edges(&lists[0], summary, true) && list_edges(&lists[1], summary, false);

    for (size_t i = 0; fits && i < count; i++) {
        const struct row *row = &summary->rows.items[listed[i]];
        table_gap(&table);
        table_share(&table, row->total, whole, true);
        table_share(&table, row->self, whole, true);
        table_cell(&table, COLOUR_BOLD, "%s", row->calls ? text_count(row->calls).text : "");
        add_label(&table, report, listed[i], COLOUR_BOLD, "");
        add_edges(&table, report, &lists[0], listed[i], "  from  ");
        add_edges(&table, report, &lists[1], listed[i], "  calls ");
    }
    out->failed |= !fits;
    table_finish(&table, out);
    if (count < summary->order.count)
        table_paragraph(out, &report->terminal, COLOUR_DIM,
                        "%s more are left out; --limit 0 lists them.",
                        text_count(summary->order.count - count).text);
    report_footnotes(out, report);

    free(listed);
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
        vector_free(&lists[i].edges);
        vector_free(&lists[i].starts);
    }
}
