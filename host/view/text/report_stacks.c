/* How deep each task's stack went, and on which path. */
#include "view/text/report.h"

#include "base/text.h"
#include "os/file.h"
#include "profile/traits/stack_use.h"
#include "view/json.h"

#include <inttypes.h>

enum {
    FULL_PERCENT = 90
};

static uint64_t size_of(const struct task_details *task)
{
    return task->stack_bottom && task->stack_top > task->stack_bottom
               ? task->stack_top - task->stack_bottom
               : 0;
}

/* One call of the deepest path. The texts are null for unknown code. */
struct path_step {
    const char *function;
    const char *file;
    uint32_t line;
    uint64_t frame;
    uint64_t depth;
};

static struct path_step step_at(const struct profile *profile, const struct stack_uses *uses,
                                uint32_t frame)
{
    struct path_step step = {.frame = uses->depths[frame] - uses->depths[uses->callers[frame]],
                             .depth = uses->depths[frame]};
    size_t depth;
    const struct source_line *lines =
        profile_lines_at(profile, profile->frames.items[frame].address, &depth);
    if (depth) {
        step.function = profile->functions.items[lines[depth - 1].function].name;
        step.file = lines[depth - 1].file;
        step.line = lines[depth - 1].line;
    }
    return step;
}

static void append_path(struct buffer *out, const struct report *report,
                        const struct stack_uses *uses, const struct row *row)
{
    static const struct table_column columns[] = {{"Depth"}, {"Frame"}};
    uint32_t frame = stack_use_of(uses, row).deepest;
    if (!frame)
        return;
    buffer_u8(out, '\n');
    table_paragraph(out, &report->terminal, COLOUR_BOLD, "The deepest path of %s", row->name);
    struct table table = {&report->terminal, columns, ARRAY_COUNT(columns), "Function"};
    struct buffer label = {0};
    for (; frame >= STACK_FIRST; frame = uses->callers[frame]) {
        struct path_step step = step_at(report->summary->profile, uses, frame);
        buffer_truncate(&label, 0);
        buffer_string(&label, step.function ? step.function : ROW_UNKNOWN);
        if (step.file && step.line)
            buffer_printf(&label, "  %s:%" PRIu32, path_base_name(step.file), step.line);
        table_cell(&table, COLOUR_PLAIN, "%s", text_count(step.depth).text);
        table_cell(&table, COLOUR_PLAIN, "%s", text_count(step.frame).text);
        table_label(&table, step.function ? COLOUR_PLAIN : COLOUR_CYAN, "", buffer_text(&label));
    }
    if (frame == STACK_CUT_SHORT) {
        table_blank(&table);
        table_blank(&table);
        table_label(&table, COLOUR_CYAN, "", ROW_CUT_SHORT);
    }
    out->failed |= label.failed;
    buffer_free(&label);
    table_finish(&table, out);
}

static void add_row(struct table *table, const struct row *row, struct stack_use use)
{
    const char *at_least = table->terminal->unicode ? "≥" : ">=";
    uint64_t size = size_of(&row->task);
    bool filled = row->task.has_stack_unused;
    if (use.deepest)
        table_cell(table, COLOUR_PLAIN, "%s%s", use.is_exact ? "" : at_least,
                   text_count(use.bytes).text);
    else
        table_blank(table);
    table_cell(table, filled && !row->task.stack_unused ? COLOUR_RED : COLOUR_PLAIN, "%s",
               filled ? text_count(row->task.stack_unused).text : "");
    table_cell(table, COLOUR_PLAIN, "%s", size ? text_count(size).text : "");

    uint64_t touched = filled && row->task.stack_unused < size ? size - row->task.stack_unused : 0;
    double percent =
        size ? 100 * (double)(touched > use.bytes ? touched : use.bytes) / (double)size : 0;
    if (size)
        table_cell(table, percent >= FULL_PERCENT ? COLOUR_RED : COLOUR_PLAIN, "%s%.0f%%",
                   use.is_exact || filled ? "" : at_least, percent);
    else
        table_blank(table);
    table_label(table, COLOUR_PLAIN, "", row->name);
}

static void append_table(struct buffer *out, const struct report *report,
                         const struct stack_uses *uses, const uint32_t *listed, size_t count)
{
    const struct row *rows = report->summary->rows.items;
    bool any_depth = false, any_fill = false, any_size = false, any_bound = false, any_open = false;
    for (size_t i = 0; i < count; i++) {
        struct stack_use use = stack_use_of(uses, &rows[listed[i]]);
        any_depth |= use.deepest != STACK_ROOT;
        any_bound |= use.deepest && !use.is_exact;
        any_fill |= rows[listed[i]].task.has_stack_unused;
        any_open |= rows[listed[i]].task.stack_bottom && !rows[listed[i]].task.stack_top;
        any_size |= size_of(&rows[listed[i]].task) > 0;
    }
    if (!any_depth && !any_fill)
        return;
    const struct table_column columns[] = {{any_depth ? "Deepest" : NULL},
                                           {any_fill ? "Untouched" : NULL},
                                           {any_size ? "Size" : NULL},
                                           {any_size ? "Used" : NULL}};
    struct table table = {&report->terminal, columns, ARRAY_COUNT(columns), "Stack of"};
    for (size_t i = 0; i < count; i++) {
        const struct row *row = &rows[listed[i]];
        if (stack_use_of(uses, row).deepest || row->task.has_stack_unused)
            add_row(&table, row, stack_use_of(uses, row));
    }
    buffer_u8(out, '\n');
    table_finish(&table, out);
    if (any_depth)
        table_paragraph(out, &report->terminal, COLOUR_DIM,
                        "In bytes. Deepest leaves out the registers that an interrupt or a task "
                        "switch saves%s.",
                        !any_bound ? ""
                        : report->summary->profile->meta.unit == UNIT_INSTRUCTIONS
                            ? ", and is a lower bound after alloca or in unknown code"
                            : ", and is a lower bound, since samples miss brief calls");
    if (any_open && !any_size)
        table_paragraph(out, &report->terminal, COLOUR_DIM,
                        "The kernel does not record where a stack ends, and so its size. FreeRTOS "
                        "does with configRECORD_STACK_HIGH_ADDRESS.");
}

void report_stacks(struct buffer *out, const struct report *report, bool with_paths)
{
    struct stack_uses uses;
    size_t count;
    uint32_t *listed = report_listed_rows(report, &count);
    out->failed |= !stack_uses_find(&uses, report->summary->profile) || !listed;
    if (!out->failed)
        append_table(out, report, &uses, listed, count);
    for (size_t i = 0; !out->failed && with_paths && i < count; i++)
        append_path(out, report, &uses, &report->summary->rows.items[listed[i]]);
    stack_uses_free(&uses);
    free(listed);
}

void report_json_stack(struct buffer *out, const struct profile *profile,
                       const struct stack_uses *uses, const struct row *row)
{
    struct stack_use use = stack_use_of(uses, row);
    json_count(out, "stack_size", size_of(&row->task), size_of(&row->task) > 0);
    json_count(out, "stack_used", use.bytes, use.deepest != STACK_ROOT);
    json_flag(out, "stack_is_exact", use.deepest && use.is_exact);
    json_count(out, "stack_untouched", row->task.stack_unused, row->task.has_stack_unused);
    json_open(out, "stack_path", '[');
    for (uint32_t frame = use.deepest; frame >= STACK_FIRST; frame = uses->callers[frame]) {
        struct path_step step = step_at(profile, uses, frame);
        json_open(out, NULL, '{');
        json_text(out, "function", step.function);
        json_text(out, "file", step.file);
        json_count(out, "line", step.line, step.line > 0);
        json_count(out, "bytes", step.frame, true);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}
