#include "view/advice/placement.h"

#include "base/text.h"
#include "view/json.h"
#include "view/text/report.h"

enum {
    JSON_VERSION = 1,
    TERMINAL_ROWS = 15,
    START_UP_NAMED = 3,
};

static double share_of(const struct profile *profile, uint64_t weight)
{
    return (double)weight / (double)profile->total;
}

void placement_summary(struct error *text, const struct placement *placement,
                       const struct profile *profile)
{
    struct placement_outcome outcome = placement->outcomes[PLACEMENT_ASKED];
    size_t count = placement->functions.count;
    error_write(text, "%s %s %s of %s bytes, and %s %.1f%% of the %s", text_count(count).text,
                count == 1 ? "function takes" : "functions take", text_count(outcome.bytes).text,
                text_count(outcome.size).text, count == 1 ? "holds" : "hold",
                100 * share_of(profile, outcome.weight), profile_unit_name(profile->meta.unit));
    uint64_t work = profile->total - profile_idle_weight(profile);
    if (work && share_of(profile, work) < 0.99)
        error_append(text, ", or %.1f%% of the work", 100 * (double)outcome.weight / (double)work);
    error_append(text, ".");
}

static void append_functions(struct buffer *out, const struct placement *placement,
                             const struct profile *profile, const struct terminal *terminal)
{
    static const struct table_column columns[] = {{"Self"}, {"Bytes"}};
    struct table table = {terminal, columns, ARRAY_COUNT(columns), "Function"};
    size_t count = placement->functions.count;
    size_t listed = terminal->interactive && count > TERMINAL_ROWS ? TERMINAL_ROWS : count;
    for (size_t i = 0; i < listed; i++) {
        const struct placed_function *function = &placement->functions.items[i];
        table_share(&table, function->self, profile->total, true);
        table_cell(&table, COLOUR_PLAIN, "%s", text_count(function->size).text);
        table_label(&table, COLOUR_PLAIN, "", function->name);
    }
    table_finish(&table, out);
    if (listed < count)
        table_paragraph(out, terminal, COLOUR_DIM, "And %s more, which a pipe lists.",
                        text_count(count - listed).text);
    buffer_u8(out, '\n');
}

static void append_start_up(struct buffer *out, const struct placement *placement,
                            const struct profile *profile, const struct terminal *terminal)
{
    static const double least_named = 0.001;
    struct error names = {""};
    for (size_t i = 0; i < placement->start_up.count && i < START_UP_NAMED; i++) {
        const struct placed_function *function = &placement->start_up.items[i];
        if (share_of(profile, function->self) >= least_named)
            error_append(&names, "%s%.200s (%.1f%%)", i ? ", " : "", function->name,
                         100 * share_of(profile, function->self));
    }
    if (names.text[0])
        table_paragraph(out, terminal, COLOUR_PLAIN, "Left out, as needed before the copy: %s.",
                        names.text);
}

static void append_sizes(struct buffer *out, const struct placement *placement,
                         const struct profile *profile, const struct terminal *terminal)
{
    static const struct table_column columns[] = {{"Size"}, {"Holds"}, {""}};
    struct table table = {terminal, columns, ARRAY_COUNT(columns), ""};
    for (size_t i = 0; i < PLACEMENT_SIZES; i++) {
        struct placement_outcome outcome = placement->outcomes[i];
        table_cell(&table, i == PLACEMENT_ASKED ? COLOUR_BOLD : COLOUR_PLAIN, "%s",
                   text_count(outcome.size).text);
        table_share(&table, outcome.weight, profile->total, false);
        table_bar(&table, share_of(profile, outcome.weight));
        table_label(&table, COLOUR_PLAIN, "", "");
    }
    table_finish(&table, out);
}

void placement_text(struct buffer *out, const struct placement *placement,
                    const struct profile *profile, const struct terminal *terminal)
{
    if (placement->functions.count)
        append_functions(out, placement, profile, terminal);
    struct error summary;
    placement_summary(&summary, placement, profile);
    table_paragraph(out, terminal, COLOUR_BOLD, "%s", summary.text);
    if (placement->veneer_bytes)
        table_paragraph(out, terminal, COLOUR_PLAIN, "Far calls take %s of those bytes.",
                        text_count(placement->veneer_bytes).text);
    append_start_up(out, placement, profile, terminal);
    buffer_u8(out, '\n');
    append_sizes(out, placement, profile, terminal);
}

static void json_functions(struct buffer *out, const char *key,
                           const struct placed_function *functions, size_t count)
{
    json_open(out, key, '[');
    for (size_t i = 0; i < count; i++) {
        json_open(out, NULL, '{');
        json_text(out, "name", functions[i].name);
        json_text(out, "symbol", functions[i].symbol);
        json_count(out, "size", functions[i].size, true);
        json_count(out, "self", functions[i].self, true);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

static void json_outcome(struct buffer *out, struct placement_outcome outcome,
                         const struct profile *profile)
{
    json_count(out, "size", outcome.size, true);
    json_count(out, "bytes", outcome.bytes, true);
    json_real(out, "share", share_of(profile, outcome.weight), true);
}

void placement_json(struct buffer *out, const struct placement *placement,
                    const struct profile *profile)
{
    buffer_u8(out, '{');
    json_count(out, "version", JSON_VERSION, true);
    report_json_facts(out, profile);
    json_outcome(out, placement->outcomes[PLACEMENT_ASKED], profile);
    json_count(out, "veneer_bytes", placement->veneer_bytes, true);
    json_functions(out, "functions", placement->functions.items, placement->functions.count);
    json_functions(out, "left_out", placement->start_up.items, placement->start_up.count);
    json_open(out, "sizes", '[');
    for (size_t i = 0; i < PLACEMENT_SIZES; i++) {
        json_open(out, NULL, '{');
        json_outcome(out, placement->outcomes[i], profile);
        buffer_u8(out, '}');
    }
    buffer_string(out, "]}\n");
}
