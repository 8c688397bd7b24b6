/* The tables of latencies, and the stories of their worst cases. */
#include "view/text/timeline.h"

#include "base/text.h"
#include "view/json.h"
#include "view/text/table.h"

#include <string.h>

/* A count of 0 makes it a line of detail. */
static void add_figures(struct table *table, const struct distribution *times, uint64_t count)
{
    const double figures[] = {times->min, distribution_mean(times),
                              distribution_quantile(times, 0.5), distribution_quantile(times, 0.99),
                              times->max};
    enum colour colour = count ? COLOUR_PLAIN : COLOUR_DIM;
    table_cell(table, colour, "%s", count ? text_count(count).text : "");
    for (size_t i = 0; i < ARRAY_COUNT(figures); i++)
        table_cell(table, count && i + 1 == ARRAY_COUNT(figures) ? COLOUR_BOLD : colour, "%s",
                   times->count ? text_seconds(figures[i]).text : "?");
    table_cell(table, colour, times->count ? "%.6f s" : "?", times->max_at);
}

static void add_detail(struct table *table, const struct distribution *times, const char *name)
{
    if (!times->count)
        return;
    add_figures(table, times, 0);
    table_label(table, COLOUR_DIM, "  ", name);
}

static void add_row(struct table *table, const struct latency_row *row)
{
    struct buffer name = {0};
    buffer_string(&name, row->name);
    if (row->handler && strncmp(row->handler, row->name, strlen(row->name)) != 0)
        buffer_printf(&name, " (%s)", row->handler);
    add_figures(table, &row->wall, row->count);
    table_label(table, COLOUR_PLAIN, "", buffer_text(&name));
    table->texts.failed |= name.failed;
    buffer_free(&name);

    /* Where nothing ever preempted it, the line would only repeat the one above. */
    if (row->cpu.sum != row->wall.sum)
        add_detail(table, &row->cpu, "CPU time");
    add_detail(table, &row->wait, "wait to run");
    if (!latency_row_is_periodic(row))
        return;
    struct error period;
    error_write(&period, "period, jitter %s",
                text_seconds(row->periods.lengths.max - row->periods.lengths.min).text);
    add_detail(table, &row->periods.lengths, period.text);
}

void latency_text(struct buffer *out, const struct latencies *latencies,
                  const struct terminal *terminal, size_t limit)
{
    static const char *const titles[LATENCY_KIND_COUNT] = {"Span", "Task", "Interrupt", "Function"};
    static const struct table_column columns[] = {{"Count", 0},  {"Min", 2}, {"Mean", 3},
                                                  {"Median", 0}, {"p99", 0}, {"Max", 0},
                                                  {"Max at", 1}};
    const char *separator = "";
    for (enum latency_kind kind = 0; kind < LATENCY_KIND_COUNT; kind++) {
        struct table table = {terminal, columns, ARRAY_COUNT(columns), titles[kind]};
        size_t count = 0;
        for (size_t i = 0; i < latencies->rows.count; i++) {
            const struct latency_row *row = &latencies->rows.items[i];
            if (row->kind == kind && row->count && (count++ < limit || !limit))
                add_row(&table, row);
        }
        if (count == 0)
            continue;
        buffer_string(out, separator);
        separator = "\n";
        table_finish(&table, out);
        if (limit && count > limit)
            table_paragraph(out, terminal, COLOUR_DIM, "and %s more; --limit 0 lists all",
                            text_count(count - limit).text);
    }
    if (!*separator)
        table_paragraph(out, terminal, COLOUR_PLAIN,
                        "No span, task, interrupt or function both began and ended here.");
}

static const char *next_line(const struct story *story, const char *line)
{
    line = line ? line + strlen(line) + 1 : buffer_text(&story->lines);
    return line < buffer_text(&story->lines) + story->lines.size ? line : NULL;
}

void story_text(struct buffer *out, const struct story *story, const struct terminal *terminal)
{
    const char *line = next_line(story, NULL);
    table_paragraph(out, terminal, COLOUR_BOLD, "%s", line);
    while ((line = next_line(story, line)) != NULL) {
        size_t indent = 2 + strspn(line, " ");
        buffer_repeat(out, ' ', indent);
        text_append_wrapped(out, line + indent - 2, indent, indent + 2,
                            terminal->width ? terminal->width : SIZE_MAX);
    }
}

static void json_distribution(struct buffer *out, const char *key, const struct distribution *times)
{
    if (!times->count) {
        json_text(out, key, NULL);
        return;
    }
    json_open(out, key, '{');
    json_real(out, "min", times->min, true);
    json_real(out, "mean", distribution_mean(times), true);
    json_real(out, "p50", distribution_quantile(times, 0.5), true);
    json_real(out, "p99", distribution_quantile(times, 0.99), true);
    json_real(out, "max", times->max, true);
    buffer_u8(out, '}');
}

void latency_json_row(struct buffer *out, const struct latency_row *row)
{
    json_open(out, NULL, '{');
    json_text(out, "name", row->name);
    json_text(out, "kind", latency_kind_name(row->kind));
    json_count(out, "count", row->count, true);
    json_count(out, "measured", row->wall.count, true);
    json_distribution(out, "wall", &row->wall);
    json_distribution(out, "cpu", &row->cpu);
    json_real(out, "worst_at", row->wall.max_at, row->wall.count > 0);
    json_distribution(out, "wait", &row->wait);
    json_distribution(out, "period", &row->periods.lengths);
    json_real(out, "jitter", row->periods.lengths.max - row->periods.lengths.min,
              row->periods.lengths.count > 0);
    if (row->kind == LATENCY_INTERRUPT)
        json_text(out, "handler", row->handler);
    if (row->kind == LATENCY_FUNCTION)
        json_text(out, "file", row->file);
    if (row->kind == LATENCY_SPAN) {
        json_count(out, "never_ended", row->faults.never_ended.count, true);
        json_count(out, "ended_twice", row->faults.ended_twice.count, true);
    }
    buffer_u8(out, '}');
}

void story_json(struct buffer *out, const struct story *story, const struct latency_row *row,
                enum story_subject subject)
{
    json_open(out, NULL, '{');
    json_text(out, "name", row->name);
    json_text(out, "kind", latency_kind_name(row->kind));
    json_text(out, "case", subject == STORY_LONGEST ? "longest" : "latest");
    json_real(out, "from", story->range.from, true);
    json_real(out, "to", story->range.to, true);
    json_open(out, "lines", '[');
    for (const char *line = next_line(story, NULL); line; line = next_line(story, line))
        json_text(out, NULL, line);
    buffer_string(out, "]}");
}
