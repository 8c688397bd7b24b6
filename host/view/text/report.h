/* The text views of a summary. Each appends to `out`, and sets its `failed` without memory. */
#ifndef VIEW_TEXT_REPORT_H
#define VIEW_TEXT_REPORT_H

#include "profile/summary.h"
#include "view/labels.h"
#include "view/text/table.h"

struct stack_uses;

struct report {
    const struct summary *summary;
    struct terminal terminal;
    struct labels labels;
    size_t limit;        /* The most rows to list; 0 for all. */
    bool limit_is_fixed; /* No option lifts it. */
    double min_percent;  /* Lighter rows and branches are left out. */
    bool by_total;       /* Sort by total instead of self. */
    /* For a live view: each row's weight in the last few seconds, and their sum. Else null. */
    const uint64_t *recent;
    uint64_t recent_total;
    bool by_recent;
};

/* A line that names the cores and their load; nothing for core 0 alone. */
void report_cores(struct buffer *out, const struct profile *profile,
                  const struct terminal *terminal);
/* How the data was taken, and what was lost. */
void report_heading(struct buffer *out, const struct profile *profile,
                    const struct terminal *terminal);
/* "nothing lost", or each loss. */
void report_losses(struct buffer *out, const struct capture_metadata *meta);

void report_rows(struct buffer *out, const struct report *report);
/* Appends nothing where no sample came late, or the capture does not say why. */
void report_maskers(struct buffer *out, const struct report *report);
/* Of a summary by task. Appends nothing where the capture knows nothing of stacks. */
void report_stacks(struct buffer *out, const struct report *report, bool with_paths);
/* Takes the summary's own tree, or with `inverted`, the result of tree_invert. */
void report_tree(struct buffer *out, const struct report *report, const struct tree *tree,
                 bool inverted);
/* Each function between its callers and its callees. */
void report_calls(struct buffer *out, const struct report *report);

/* The object that docs/reference/json.md describes. `tree` may be null. */
void report_json(struct buffer *out, const struct summary *summary, const struct tree *tree,
                 bool with_edges);
/* The members of that object that describe the capture, with no braces. */
void report_json_facts(struct buffer *out, const struct profile *profile);

/* For the views above. */

/* The members of a task's row that tell of its stack. */
void report_json_stack(struct buffer *out, const struct profile *profile,
                       const struct stack_uses *uses, const struct row *row);
/* The rows to list, in order, as an array to free; null without memory. */
uint32_t *report_listed_rows(const struct report *report, size_t *count);
/* The least weight that `min_percent` lets through. */
uint64_t report_least_weight(const struct report *report);
/* The title of the labels, such as "Function". */
const char *report_label_title(const struct summary *summary);
/* The title of the totals, which marks an estimate; null where there are none. */
const char *report_total_title(const struct summary *summary);
enum colour report_row_colour(const struct row *row);
/* A weight as time, or as it is where there is no rate. */
void report_time_cell(struct table *table, const struct profile *profile, uint64_t weight);
/* What the marks in the table mean. */
void report_footnotes(struct buffer *out, const struct report *report);

#endif
