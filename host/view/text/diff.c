#include "view/text/diff.h"

#include "base/numbers.h"
#include "os/file.h"
#include "view/json.h"
#include "view/text/report.h"

#include <math.h>

enum {
    JSON_VERSION = 1
};

static const char *const side_names[SIDE_COUNT] = {"old", "new"};

static struct short_text cost_text(const struct comparison *comparison, double cost)
{
    return comparison->in_seconds ? text_seconds(cost) : text_count(saturating_round(cost));
}

struct short_text diff_percent(const struct change *change)
{
    struct short_text result = {"new"};
    double percent = change_percent(change);
    if (isfinite(percent))
        snprintf(result.text, sizeof result.text, fabs(percent) < 1000 ? "%+.2f%%" : "%+.0f%%",
                 percent);
    return result;
}

static enum colour colour_of(const struct change *change)
{
    if (!change_is_significant(change))
        return COLOUR_DIM;
    return change_amount(change) > 0 ? COLOUR_RED : COLOUR_GREEN;
}

static void append_heading(struct buffer *out, const struct comparison *comparison,
                           const struct terminal *terminal)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->summaries[side].profile;
        struct buffer losses = {0};
        report_losses(&losses, &profile->meta);
        table_paragraph(out, terminal, COLOUR_PLAIN, "%s: %s, method %s, %s %s; %s",
                        side == SIDE_OLD ? "Old" : "New", path_base_name(profile->meta.firmware),
                        profile->meta.method, text_count(profile->total).text,
                        profile_unit_name(profile->meta.unit), buffer_text(&losses));
        out->failed |= losses.failed;
        buffer_free(&losses);
    }
    const struct change *whole = &comparison->whole;
    bool by_chance = whole->noise > 0 && !change_is_significant(whole);
    table_paragraph(out, terminal, change_is_significant(whole) ? colour_of(whole) : COLOUR_BOLD,
                    "Cost, sleep left out: %s -> %s%s%s (%s%s)",
                    cost_text(comparison, whole->cost[SIDE_OLD]).text,
                    cost_text(comparison, whole->cost[SIDE_NEW]).text,
                    comparison->in_seconds ? "" : " ",
                    comparison->in_seconds ? "" : comparison->unit, diff_percent(whole).text,
                    by_chance ? ", within the sampling noise" : "");
    buffer_u8(out, '\n');
}

static void add_row(struct table *table, const struct comparison *comparison,
                    const struct compared_row *row, const struct labels *labels)
{
    const struct change *change = &row->self;
    enum colour colour = colour_of(change);
    double amount = change_amount(change);
    table_cell(table, COLOUR_PLAIN, "%s", cost_text(comparison, change->cost[SIDE_OLD]).text);
    table_cell(table, COLOUR_PLAIN, "%s", cost_text(comparison, change->cost[SIDE_NEW]).text);
    table_cell(table, colour, "%s%c%s", change_is_significant(change) ? "" : "~",
               amount < 0 ? '-' : '+', cost_text(comparison, fabs(amount)).text);
    table_cell(table, colour, "%s",
               row->rows[SIDE_NEW] == MAP_NONE ? "gone" : diff_percent(change).text);
    table_cell(table, COLOUR_PLAIN, "%.2f%%", 100 * change->share[SIDE_NEW]);
    table_cell(table, COLOUR_PLAIN, "%+.2f",
               100 * (change->share[SIDE_NEW] - change->share[SIDE_OLD]));
    enum side side = row->rows[SIDE_NEW] == MAP_NONE ? SIDE_OLD : SIDE_NEW;
    table_label(table, report_row_colour(row->row), "", labels[side].of_row.items[row->rows[side]]);
}

static void append_rows(struct buffer *out, const struct comparison *comparison,
                        const struct terminal *terminal, size_t limit, const struct labels *labels)
{
    static const struct table_column columns[] = {{"Old", 1},     {"New", 2},   {"Change", 0},
                                                  {"Percent", 0}, {"Share", 0}, {"Points", 0}};
    struct table table = {terminal, columns, ARRAY_COUNT(columns),
                          report_label_title(&comparison->summaries[SIDE_NEW])};
    size_t changed = 0;
    bool any_noise = false;
    for (; changed < comparison->rows.count; changed++) {
        const struct compared_row *row = &comparison->rows.items[changed];
        if (change_amount(&row->self) == 0)
            break;
        if (limit == 0 || changed < limit) {
            any_noise |= !change_is_significant(&row->self);
            add_row(&table, comparison, row, labels);
        }
    }
    if (changed == 0) {
        buffer_string(out, "No row's cost changed.\n");
        return;
    }
    table_finish(&table, out);
    if (limit > 0 && changed > limit)
        table_paragraph(out, terminal, COLOUR_DIM, "%s more %s changed; --limit 0 lists all.",
                        text_count(changed - limit).text, changed - limit == 1 ? "row" : "rows");
    if (any_noise)
        table_paragraph(out, terminal, COLOUR_DIM, "~ Within the sampling noise.");
}

void diff_text(struct buffer *out, const struct comparison *comparison,
               const struct terminal *terminal, size_t limit)
{
    struct labels labels[SIDE_COUNT] = {0};
    append_heading(out, comparison, terminal);
    if (labels_build(&labels[SIDE_OLD], &comparison->summaries[SIDE_OLD]) &&
        labels_build(&labels[SIDE_NEW], &comparison->summaries[SIDE_NEW]))
        append_rows(out, comparison, terminal, limit, labels);
    else
        out->failed = true;
    labels_free(&labels[SIDE_OLD]);
    labels_free(&labels[SIDE_NEW]);
}

static void append_change(struct buffer *out, const struct change *change)
{
    json_real(out, "old", change->cost[SIDE_OLD], true);
    json_real(out, "new", change->cost[SIDE_NEW], true);
    json_real(out, "change", change_amount(change), true);
    json_real(out, "percent", change_percent(change), true);
    json_real(out, "old_share", change->share[SIDE_OLD], true);
    json_real(out, "new_share", change->share[SIDE_NEW], true);
    json_real(out, "noise", change->noise, true);
    json_flag(out, "significant", change_is_significant(change));
}

static void append_total(struct buffer *out, const struct change *change)
{
    if (!change) {
        json_text(out, "total", NULL);
        return;
    }
    json_open(out, "total", '{');
    append_change(out, change);
    buffer_u8(out, '}');
}

void diff_json(struct buffer *out, const struct comparison *comparison, bool failed)
{
    buffer_u8(out, '{');
    json_count(out, "version", JSON_VERSION, true);
    json_text(out, "unit", comparison->unit);
    json_flag(out, "failed", failed);
    append_total(out, &comparison->whole);
    for (int side = 0; side < SIDE_COUNT; side++) {
        json_open(out, side_names[side], '{');
        report_json_facts(out, comparison->summaries[side].profile);
        buffer_u8(out, '}');
    }
    json_open(out, "rows", '[');
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct compared_row *row = &comparison->rows.items[i];
        json_open(out, NULL, '{');
        json_text(out, "name", row->row->name);
        json_text(out, "file", row->row->file);
        append_change(out, &row->self);
        append_total(out, comparison->has_totals ? &row->total : NULL);
        buffer_u8(out, '}');
    }
    buffer_string(out, "]}\n");
}
