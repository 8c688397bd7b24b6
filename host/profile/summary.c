#include "profile/summary.h"

#include "profile/graph/callers.h"
#include "profile/graph/graph.h"
#include "profile/rows.h"

#include <math.h>
#include <string.h>

/* Turns the profile's frames, which are addresses, into the summary's nodes, which are rows. */
struct builder {
    struct summary *summary;
    struct tree *tree;
    const uint32_t *callers; /* To follow in place of the frames' parents; may be null. */
    struct map nodes;        /* From a frame and the node that its stack hangs below. */
    VECTOR(uint32_t) pending;
};

const char *grouping_name(size_t grouping)
{
    static const char *const names[] = {"function", "line",    "file", "address",
                                        "task",     "context", "core"};
    return grouping < ARRAY_COUNT(names) ? names[grouping] : NULL;
}

static bool descend(struct builder *builder, uint32_t *node, uint32_t row)
{
    return row != MAP_NONE && tree_descend(builder->tree, node, row);
}

static bool descend_address(struct builder *builder, uint32_t *node, uint64_t address)
{
    struct summary *summary = builder->summary;
    size_t depth;
    const struct source_line *lines = rows_lines_at(summary, address, &depth);
    if (depth == 0)
        return descend(builder, node, rows_code(summary, address, NULL));
    while (depth > 0) {
        if (!descend(builder, node, rows_code(summary, address, &lines[--depth])))
            return false;
    }
    return true;
}

/* Each frame is turned into nodes once, however many stacks share it. */
static bool descend_stack(struct builder *builder, uint32_t *node, uint32_t stack)
{
    struct summary *summary = builder->summary;
    const struct stack_frame *frames = summary->profile->frames.items;
    uint32_t base = *node;
    uint32_t known = MAP_NONE;
    builder->pending.count = 0;
    while (stack >= STACK_FIRST && (known = map_get(&builder->nodes, stack, base)) == MAP_NONE) {
        if (!vector_push(&builder->pending, stack))
            return false;
        stack = builder->callers ? builder->callers[stack] : frames[stack].parent;
    }
    if (known != MAP_NONE)
        *node = known;
    else if (stack == STACK_CUT_SHORT &&
             !descend(builder, node, rows_special(summary, ROW_CUT_SHORT)))
        return false;

    while (builder->pending.count > 0) {
        stack = builder->pending.items[--builder->pending.count];
        if (!descend_address(builder, node, frames[stack].address) ||
            !map_put(&builder->nodes, stack, base, *node))
            return false;
    }
    return true;
}

static bool descend_sample(struct builder *builder, uint32_t *node, const struct sample *sample)
{
    struct summary *summary = builder->summary;
    enum grouping by = summary->options.by;
    bool asleep = sample->context.flags & SAMPLE_ASLEEP;
    bool masked = !asleep && (sample->context.flags & SAMPLE_MASKED);
    if ((by == BY_CORE || summary->options.core_roots) &&
        !descend(builder, node, rows_core(summary, sample->context.core)))
        return false;
    if (by == BY_CORE)
        return true;
    if (by == BY_TASK && !asleep)
        return descend(builder, node, rows_task(summary, sample->context));
    if (by == BY_CONTEXT && !asleep && !masked)
        return descend(builder, node, rows_context(summary, sample->context));

    if (by != BY_TASK && by != BY_CONTEXT) {
        if (summary->options.task_roots &&
            !descend(builder, node, rows_task(summary, sample->context)))
            return false;
        if (!descend_stack(builder, node, profile_shown_stack(summary->profile, sample)))
            return false;
    }
    if (asleep || masked)
        return descend(builder, node, rows_special(summary, asleep ? ROW_SLEEP : ROW_MASKED));
    return sample->stack >= STACK_FIRST ||
           descend(builder, node, rows_special(summary, ROW_UNKNOWN));
}

static bool build_tree(struct summary *summary, struct tree *tree, const uint32_t *callers)
{
    struct builder builder = {summary, tree, callers};
    bool fits = vector_resize(&summary->leaves, summary->profile->samples.count);
    for (size_t i = 0; fits && i < summary->profile->samples.count; i++) {
        const struct sample *sample = &summary->profile->samples.items[i];
        uint32_t node = 0;
        if (sample->weight == 0)
            continue;
        fits = descend_sample(&builder, &node, sample);
        if (fits)
            tree->nodes.items[node].self += sample->weight;
        if (tree == &summary->tree)
            summary->leaves.items[i] = node;
    }
    map_free(&builder.nodes);
    vector_free(&builder.pending);
    return fits && tree_finish(tree);
}

static bool has_handlers(const struct profile *profile)
{
    for (size_t i = 0; profile->meta.has_stacks && i < profile->samples.count; i++) {
        if (profile->samples.items[i].context.interrupt)
            return true;
    }
    return false;
}

/* The tree shows where interrupts came, but a function does not call those that hit it. */
static bool build_graph(struct summary *summary)
{
    for (size_t i = 1; i < summary->tree.nodes.count; i++) {
        const struct tree_node *node = &summary->tree.nodes.items[i];
        summary->rows.items[node->row].self += node->self;
    }
    if (!has_handlers(summary->profile))
        return graph_build(summary, &summary->tree);
    struct tree calls = {0};
    uint32_t *callers = profile_callers(summary->profile);
    bool fits = callers && build_tree(summary, &calls, callers) && graph_build(summary, &calls);
    free(callers);
    tree_free(&calls);
    return fits;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct row *a = *(const struct row *const *)left;
    const struct row *b = *(const struct row *const *)right;
    if (a->self != b->self)
        return COMPARE(b->self, a->self);
    if (a->total != b->total)
        return COMPARE(b->total, a->total);
    if (a->calls != b->calls)
        return COMPARE(b->calls, a->calls);
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(a->file ? a->file : "", b->file ? b->file : "");
}

static bool sort_rows(struct summary *summary)
{
    const struct row **sorted = calloc(summary->rows.count + 1, sizeof(const struct row *));
    if (!sorted || !vector_resize(&summary->order, summary->rows.count)) {
        free(sorted);
        return false;
    }
    for (size_t i = 0; i < summary->rows.count; i++)
        sorted[i] = &summary->rows.items[i];
    array_sort(sorted, summary->rows.count, sizeof(const struct row *), heaviest_first);
    for (size_t i = 0; i < summary->rows.count; i++)
        summary->order.items[i] = (uint32_t)(sorted[i] - summary->rows.items);
    free(sorted);
    return true;
}

enum status summary_build(struct summary *summary, const struct profile *profile,
                          struct summary_options options, struct error *err)
{
    *summary = (struct summary){.profile = profile, .options = options};
    profile_find_cores(profile, &summary->cores);
    if (!build_tree(summary, &summary->tree, NULL) || !build_graph(summary) || !sort_rows(summary))
        return error_no_memory(err);
    return STATUS_OK;
}

void summary_free(struct summary *summary)
{
    vector_free(&summary->rows);
    vector_free(&summary->order);
    vector_free(&summary->leaves);
    vector_free(&summary->edges);
    vector_free(&summary->cycles);
    tree_free(&summary->tree);
    strings_free(&summary->names);
    map_free(&summary->row_index);
}

double summary_margin(const struct profile *profile, uint64_t weight)
{
    static const double deviations_for_95 = 1.96;
    if (profile->meta.unit != UNIT_SAMPLES || profile->total == 0)
        return 0;
    /* Agresti and Coull's interval, which unlike the plain one is not empty at 0% and 100%. */
    double worth = fmax(profile->meta.sample_weight, 1);
    double count = (double)profile->total / worth + 4;
    double share = ((double)weight / worth + 2) / count;
    return deviations_for_95 * sqrt(share * (1 - share) / count) * (double)profile->total;
}
