/* The flat table, and what the other text views share with it. */
#include "view/text/report.h"

#include "base/numbers.h"
#include "base/text.h"

#include <math.h>

struct ranked_row {
    uint64_t weight;
    uint32_t position;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct ranked_row *a = left;
    const struct ranked_row *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(a->position, b->position);
}

uint64_t report_least_weight(const struct report *report)
{
    return saturating_round(
        ceil((double)report->summary->profile->total * report->min_percent / 100));
}

static uint64_t sorting_weight(const struct report *report, uint32_t index)
{
    const struct row *row = &report->summary->rows.items[index];
    return report->by_total                      ? row->total
           : report->recent && report->by_recent ? report->recent[index]
                                                 : row->self;
}

uint32_t *report_listed_rows(const struct report *report, size_t *count)
{
    const struct summary *summary = report->summary;
    VECTOR(struct ranked_row) ranks = {0};
    uint32_t *rows = calloc(summary->order.count + 1, sizeof *rows);
    *count = 0;
    if (!rows || !vector_resize(&ranks, summary->order.count)) {
        free(rows);
        return NULL;
    }
    for (uint32_t i = 0; i < ranks.count; i++) {
        ranks.items[i] = (struct ranked_row){sorting_weight(report, summary->order.items[i]), i};
    }
    if (report->by_total || report->by_recent)
        vector_sort(&ranks, heaviest_first);
    uint64_t least = report_least_weight(report);
    for (; *count < ranks.count && ranks.items[*count].weight >= least &&
           (report->limit == 0 || *count < report->limit);
         ++*count)
        rows[*count] = summary->order.items[ranks.items[*count].position];
    vector_free(&ranks);
    return rows;
}

const char *report_label_title(const struct summary *summary)
{
    static const char *const titles[GROUPING_COUNT] = {"Function", "Line",    "File", "Address",
                                                       "Task",     "Context", "Core"};
    return titles[summary->options.by];
}

const char *report_total_title(const struct summary *summary)
{
    if (summary->totals == TOTALS_UNKNOWN)
        return NULL;
    return summary->totals == TOTALS_ESTIMATED ? "~Total" : "Total";
}

enum colour report_row_colour(const struct row *row)
{
    return row->kind == ROW_SPECIAL ? COLOUR_CYAN : COLOUR_PLAIN;
}

void report_time_cell(struct table *table, const struct profile *profile, uint64_t weight)
{
    table_cell(table, COLOUR_PLAIN, "%s",
               (profile->meta.rate > 0 ? text_seconds((double)weight / profile->meta.rate)
                                       : text_count(weight))
                   .text);
}

void report_footnotes(struct buffer *out, const struct report *report)
{
    if (report->summary->totals == TOTALS_ESTIMATED)
        table_paragraph(out, &report->terminal, COLOUR_DIM,
                        "~ Estimated from the call counts, as if all calls of a function cost the "
                        "same. Call stacks or timed calls measure it.");
}

/* A row that is listed only for its total or its calls leaves these blank. */
static void add_self_cells(struct table *table, const struct profile *profile, uint64_t self)
{
    if (self == 0) {
        for (int i = 0; i < 4; i++)
            table_blank(table);
        return;
    }
    table_share(table, self, profile->total, true);
    table_cell(table, COLOUR_DIM, "%.2f",
               100 * summary_margin(profile, self) / (double)profile->total);
    table_cell(table, COLOUR_PLAIN, "%s", text_count(self).text);
    report_time_cell(table, profile, self);
}

static void add_row(struct table *table, const struct report *report, uint32_t index,
                    uint64_t heaviest)
{
    const struct profile *profile = report->summary->profile;
    const struct row *row = &report->summary->rows.items[index];
    table_share(table, report->recent ? report->recent[index] : 0, report->recent_total, true);
    add_self_cells(table, profile, row->self);
    table_share(table, row->total, profile->total, false);
    table_cell(table, COLOUR_PLAIN, "%s", row->calls ? text_count(row->calls).text : "");
    if (row->calls)
        report_time_cell(table, profile, row->longest);
    else
        table_blank(table);
    table_bar(table, (double)sorting_weight(report, index) / fmax((double)heaviest, 1));
    table_label(table, report_row_colour(row), row->too_short ? "* " : "",
                report->labels.of_row.items[index]);
}

void report_rows(struct buffer *out, const struct report *report)
{
    static const char *const unit_titles[] = {
        [UNIT_SAMPLES] = "Samples", [UNIT_INSTRUCTIONS] = "Instructions", [UNIT_TICKS] = "Ticks"};
    const struct summary *summary = report->summary;
    const struct capture_metadata *meta = &summary->profile->meta;
    bool weighed = summary->profile->total > 0;
    bool counted = meta->unit == UNIT_INSTRUCTIONS || meta->rate == 0;
    const char *margin_title = report->terminal.unicode ? "±95%" : "+-95%";
    const struct table_column columns[] = {
        {report->recent ? "Now" : NULL, 0},
        {weighed ? "Self" : NULL, 0},
        {weighed && meta->unit == UNIT_SAMPLES ? margin_title : NULL, 0},
        {weighed ? unit_titles[meta->unit] : NULL, counted ? 0 : 3},
        {weighed && meta->rate > 0 ? "Time" : NULL, counted ? 3 : 0},
        {report_total_title(summary), 0},
        {summary->has_calls ? "Calls" : NULL, 0},
        {summary->has_calls && meta->has_call_times ? "Longest" : NULL, 0},
        {weighed ? "" : NULL, summary->has_calls ? 2 : 0},
    };
    struct table table = {&report->terminal, columns, ARRAY_COUNT(columns),
                          report_label_title(summary)};

    size_t count;
    uint32_t *listed = report_listed_rows(report, &count);
    out->failed |= !listed;
    uint64_t heaviest = 0;
    uint64_t left_out = summary->profile->total;
    bool any_too_short = false;
    for (size_t i = 0; listed && i < count; i++) {
        const struct row *row = &summary->rows.items[listed[i]];
        if (i == 0)
            heaviest = sorting_weight(report, listed[i]);
        left_out -= row->self;
        any_too_short |= row->too_short;
        add_row(&table, report, listed[i], heaviest);
    }
    free(listed);
    table_finish(&table, out);

    if (count < summary->order.count)
        table_paragraph(out, &report->terminal, COLOUR_DIM, "%s more %s %.2f%%%s.",
                        text_count(summary->order.count - count).text,
                        summary->order.count - count == 1 ? "row holds" : "rows hold",
                        100 * (double)left_out / fmax((double)summary->profile->total, 1),
                        report->limit_is_fixed ? "" : "; --limit 0 lists all");
    if (any_too_short)
        table_paragraph(out, &report->terminal, COLOUR_DIM,
                        "* Too short to time well: the hooks take longer than the function.");
    report_footnotes(out, report);
}
