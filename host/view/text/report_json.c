/* The report for programs. Keys are a contract: add some, and never change or remove one. */
#include "view/text/report.h"

#include "base/numbers.h"
#include "profile/diagnosis/masking.h"
#include "profile/diagnosis/overhead.h"
#include "profile/traits/stack_use.h"
#include "view/json.h"

enum {
    JSON_VERSION = 1
};

static void append_cores(struct buffer *out, const struct profile *profile)
{
    struct profile_cores cores;
    profile_find_cores(profile, &cores);
    json_open(out, "cores", '[');
    for (unsigned i = 0; i < cores.count; i++) {
        struct core_firmware firmware = metadata_firmware_of(&profile->meta, cores.numbers[i]);
        double idle = profile_core_idle_share(profile, &cores, firmware.core);
        json_open(out, NULL, '{');
        json_count(out, "core", firmware.core, true);
        json_count(out, "total", cores.weights[firmware.core], true);
        json_real(out, "idle", idle, idle >= 0);
        json_text(out, "cpu", firmware.cpu);
        json_text(out, "firmware", firmware.path);
        json_text(out, "identity", firmware.identity);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

void report_json_facts(struct buffer *out, const struct profile *profile)
{
    const struct capture_metadata *meta = &profile->meta;
    json_text(out, "unit", profile_unit_name(meta->unit));
    json_text(out, "method", meta->method);
    json_count(out, "total", profile->total, true);
    json_real(out, "seconds", profile_seconds(profile), profile_seconds(profile) > 0);
    json_real(out, "rate", meta->rate, meta->rate > 0);
    double overhead = profile_overhead(profile);
    json_real(out, "overhead", overhead, overhead >= 0);
    double bound = profile_overhead_bound(profile);
    json_real(out, "overhead_at_most", bound, bound > 0);
    json_real(out, "stopped_share", meta->stopped_share, meta->stopped_share > 0);
    double idle = profile_idle_share(profile);
    json_real(out, "idle", idle, idle >= 0);
    json_text(out, "source", meta->source);
    json_text(out, "cpu", meta->cpu);
    json_text(out, "firmware", meta->firmware);
    json_text(out, "identity", meta->identity);
    append_cores(out, profile);
    json_text(out, "ending", ending_name(meta->ending));
    json_count(out, "invalid_reads", meta->invalid_reads, true);

    json_open(out, "losses", '{');
    json_count(out, "dropped_samples", meta->dropped_samples, true);
    json_count(out, "dropped_calls", meta->dropped_calls, true);
    json_count(out, "gaps", meta->gaps, true);
    buffer_u8(out, '}');

    json_open(out, "warnings", '[');
    for (size_t i = 0; i < profile->warnings.count; i++) {
        json_open(out, NULL, '{');
        json_text(out, "code", profile->warnings.items[i].code);
        json_text(out, "text", profile->warnings.items[i].text);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

static void append_task(struct buffer *out, const struct task_details *task)
{
    json_real(out, "priority", task->priority, task->has_priority);
    json_count(out, "stack_bottom", task->stack_bottom, task->stack_bottom > 0);
    json_count(out, "stack_top", task->stack_top, task->stack_top > 0);
    json_flag(out, "is_idle", task->is_idle);
}

static void append_row(struct buffer *out, const struct summary *summary,
                       const struct stack_uses *stacks, uint32_t index)
{
    const struct profile *profile = summary->profile;
    const struct row *row = &summary->rows.items[index];
    bool timed = summary->has_calls && profile->meta.has_call_times && row->calls > 0;
    json_open(out, NULL, '{');
    json_text(out, "name", row->name);
    json_text(out, "file", row->file);
    json_count(out, "line", row->line, row->line > 0);
    if (row->function)
        json_text(out, "function", row->function);
    else if (summary->options.by == BY_LINE && row->kind == ROW_CODE)
        json_text(out, "function", row->name); /* Code with no line has its function's row. */
    if (summary->options.by == BY_CONTEXT)
        json_text(out, "handler", row->handler);
    if (summary->options.by == BY_TASK) {
        append_task(out, &row->task);
        report_json_stack(out, profile, stacks, row);
    }
    if (row->is_core) {
        json_count(out, "core", row->core, true);
        json_real(out, "idle", row->idle, row->idle >= 0);
    }
    json_count(out, "size", row->size, row->size > 0);
    json_count(out, "self", row->self, true);
    json_count(out, "total", row->total, summary->totals != TOTALS_UNKNOWN);
    json_count(out, "margin", saturating_round(summary_margin(profile, row->self)),
               profile->meta.unit != UNIT_TICKS && profile->total > 0);
    json_count(out, "calls", row->calls, summary->has_calls);
    json_count(out, "longest", row->longest, timed);
    if (timed)
        json_flag(out, "too_short", row->too_short);
    if (summary->cycles.items[index])
        json_count(out, "cycle", summary->cycles.items[index], true);
    buffer_u8(out, '}');
}

static void append_maskers(struct buffer *out, const struct profile *profile)
{
    static const char *const causes[LATE_CAUSE_COUNT] = {[LATE_BY_MASKING] = "masking",
                                                         [LATE_BY_PRIORITY] = "priority",
                                                         [LATE_BY_HANDLER] = "handler"};
    struct maskers maskers;
    out->failed |= !maskers_find(&maskers, profile);
    json_open(out, "masked", '[');
    for (size_t i = 0; i < maskers.count; i++) {
        const struct masker *masker = &maskers.items[i];
        json_open(out, NULL, '{');
        json_text(out, "function", masker->function);
        json_text(out, "caller", masker->caller);
        json_text(out, "cause", causes[masker->cause]);
        json_count(out, "total", masker->weight, true);
        json_real(out, "longest", masker->longest, masker->longest > 0);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
    vector_free(&maskers);
}

static void append_edges(struct buffer *out, const struct summary *summary,
                         const uint32_t *positions)
{
    json_open(out, "edges", '[');
    for (size_t i = 0; i < summary->edges.count; i++) {
        const struct edge *edge = &summary->edges.items[i];
        bool has_caller = edge->caller != MAP_NONE;
        json_open(out, NULL, '{');
        json_count(out, "caller", has_caller ? positions[edge->caller] : 0, has_caller);
        json_count(out, "callee", positions[edge->callee], true);
        json_count(out, "calls", edge->calls, summary->has_calls);
        json_count(out, "total", edge->weight, summary->totals != TOTALS_UNKNOWN);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

static void append_tree(struct buffer *out, const struct tree *tree, const uint32_t *positions)
{
    json_open(out, "tree", '[');
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        json_open(out, NULL, '{');
        json_count(out, "row", positions[node->row], true);
        json_count(out, "parent", node->parent - 1, node->parent > 0);
        json_count(out, "self", node->self, true);
        json_count(out, "total", node->total, true);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

void report_json(struct buffer *out, const struct summary *summary, const struct tree *tree,
                 bool with_edges)
{
    static const char *const totals_names[] = {
        [TOTALS_UNKNOWN] = NULL, [TOTALS_ESTIMATED] = "estimated", [TOTALS_MEASURED] = "measured"};
    uint32_t *positions = calloc(summary->rows.count + 1, sizeof *positions);
    if (!positions) {
        out->failed = true;
        return;
    }
    buffer_u8(out, '{');
    json_count(out, "version", JSON_VERSION, true);
    report_json_facts(out, summary->profile);
    json_text(out, "by", grouping_name(summary->options.by));
    json_text(out, "totals", totals_names[summary->totals]);

    struct stack_uses stacks = {0};
    out->failed |= summary->options.by == BY_TASK && !stack_uses_find(&stacks, summary->profile);
    json_open(out, "rows", '[');
    for (uint32_t i = 0; i < summary->order.count; i++) {
        positions[summary->order.items[i]] = i;
        append_row(out, summary, &stacks, summary->order.items[i]);
    }
    stack_uses_free(&stacks);
    buffer_u8(out, ']');
    append_maskers(out, summary->profile);
    if (with_edges)
        append_edges(out, summary, positions);
    if (tree)
        append_tree(out, tree, positions);
    buffer_string(out, "}\n");
    free(positions);
}
