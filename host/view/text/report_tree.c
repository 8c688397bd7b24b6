/* The call tree, top-down or bottom-up. */
#include "view/text/report.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* Without a limit, the indentation of a deep recursion would grow with its square. */
    MOST_PIPED_LEVELS = 64
};

/* The lines that lead to the node being drawn: for each level, whether a sibling is to come. */
struct guides {
    VECTOR(bool) continues;
    struct buffer text;
    size_t most_levels;
};

/* Where the terminal is too narrow for every level, the depth stands in for the outer ones. */
static const char *draw_guide(struct guides *guides, uint32_t depth, bool unicode)
{
    static const char *const pieces[2][4] = {{"  ", "| ", "`-", "|-"}, {"  ", "│ ", "└─", "├─"}};
    size_t level = 2;
    buffer_truncate(&guides->text, 0);
    if (depth > guides->most_levels) {
        buffer_printf(&guides->text, "%-4" PRIu32, depth);
        level = depth - guides->most_levels + 4;
    }
    for (; level <= depth; level++)
        buffer_string(&guides->text,
                      pieces[unicode][2 * (level == depth) + guides->continues.items[level]]);
    return buffer_text(&guides->text);
}

void report_tree(struct buffer *out, const struct report *report, const struct tree *tree,
                 bool inverted)
{
    const struct summary *summary = report->summary;
    const struct profile *profile = summary->profile;
    const struct table_column columns[] = {
        {inverted ? "Share" : "Total", 0},
        {inverted ? NULL : "Self", 0},
        {profile->meta.rate > 0 ? "Time" : NULL, 1},
    };
    struct table table = {&report->terminal, columns, ARRAY_COUNT(columns),
                          inverted ? "Each function, then its callers"
                                   : report_label_title(summary)};
    size_t width = report->terminal.width;
    struct guides guides = {.most_levels = width ? (size_t)fmax(((double)width - 28) / 4, 4)
                                                 : MOST_PIPED_LEVELS};
    uint64_t least = report_least_weight(report);
    bool pruned = false;

    for (struct tree_walk walk = {0}; !out->failed && tree_walk_next(tree, &walk);) {
        const struct tree_node *node = &tree->nodes.items[walk.node];
        if (walk.leaving)
            continue;
        if (node->total < least) {
            walk.leaving = pruned = true;
            continue;
        }
        if (!vector_resize(&guides.continues, (size_t)walk.depth + 1)) {
            out->failed = true;
            break;
        }
        guides.continues.items[walk.depth] =
            node->next_sibling && tree->nodes.items[node->next_sibling].total >= least;
        table_share(&table, node->total, profile->total, inverted);
        table_share(&table, node->self, node->self ? profile->total : 0, true);
        report_time_cell(&table, profile, node->total);
        table_label(&table, report_row_colour(&summary->rows.items[node->row]),
                    draw_guide(&guides, walk.depth, report->terminal.unicode),
                    report->labels.of_row.items[node->row]);
    }
    table_finish(&table, out);
    if (pruned)
        table_paragraph(out, &report->terminal, COLOUR_DIM,
                        "Branches under %g%% are left out; --min-percent sets that.",
                        report->min_percent);
    out->failed |= guides.text.failed;
    buffer_free(&guides.text);
    vector_free(&guides.continues);
}
