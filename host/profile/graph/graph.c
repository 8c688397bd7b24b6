#include "profile/graph/graph.h"

#include "base/numbers.h"
#include "profile/graph/components.h"
#include "profile/rows.h"

/* The edge's index, or MAP_NONE when memory runs out. */
static uint32_t find_edge(struct summary *summary, struct map *index, uint32_t caller,
                          uint32_t callee)
{
    uint32_t edge = map_get(index, caller, callee);
    if (edge != MAP_NONE)
        return edge;
    edge = (uint32_t)summary->edges.count;
    bool fits = vector_push(&summary->edges, ((struct edge){.caller = caller, .callee = callee})) &&
                map_put(index, caller, callee, edge);
    return fits ? edge : MAP_NONE;
}

/* A weight counts for a row or an edge only where that is not already further up the path. */
static bool add_stacks(struct summary *summary, const struct tree *tree, struct map *index)
{
    const struct tree_node *nodes = tree->nodes.items;
    VECTOR(uint32_t) rows_open = {0};
    VECTOR(uint32_t) edges_open = {0};
    bool fits = vector_resize(&rows_open, summary->rows.count) &&
                vector_resize(&edges_open, tree->nodes.count);
    for (struct tree_walk walk = {0}; fits && tree_walk_next(tree, &walk);) {
        const struct tree_node *node = &nodes[walk.node];
        if (walk.leaving)
            rows_open.items[node->row]--;
        else if (rows_open.items[node->row]++ == 0)
            summary->rows.items[node->row].total += node->total;
        if (node->parent == 0)
            continue;

        uint32_t edge = find_edge(summary, index, nodes[node->parent].row, node->row);
        if (edge == MAP_NONE)
            fits = false;
        else if (walk.leaving)
            edges_open.items[edge]--;
        else if (edges_open.items[edge]++ == 0)
            summary->edges.items[edge].weight += node->total;
    }
    vector_free(&rows_open);
    vector_free(&edges_open);
    return fits;
}

static bool add_call(struct summary *summary, struct map *index, const struct call *call,
                     bool detached)
{
    /* A function's first instruction may be inlined code; what was called is the outermost. */
    size_t depth;
    const struct source_line *lines = profile_lines_at(summary->profile, call->callee, &depth);
    uint32_t callee = rows_code(summary, call->callee, depth ? &lines[depth - 1] : NULL);
    uint32_t caller = MAP_NONE;
    if (call->site)
        caller = rows_code(summary, call->site, rows_lines_at(summary, call->site, &depth));
    if (callee == MAP_NONE || (call->site && caller == MAP_NONE))
        return false;
    uint32_t found = find_edge(summary, index, caller, callee);
    if (found == MAP_NONE)
        return false;

    struct edge *edge = &summary->edges.items[found];
    struct row *row = &summary->rows.items[callee];
    edge->calls = saturating_add(edge->calls, call->count);
    edge->detached |= detached;
    row->calls = saturating_add(row->calls, call->count);
    row->longest = call->longest > row->longest ? call->longest : row->longest;
    row->too_short |= (call->flags & CALL_TOO_SHORT) != 0;
    if (!summary->profile->meta.has_stacks)
        edge->weight = saturating_add(edge->weight, call->total);
    return true;
}

/* The site of a timed call inside another is the other's callee, and else a return address. */
static bool add_calls(struct summary *summary, struct map *index)
{
    const struct profile *profile = summary->profile;
    bool timed = profile->meta.has_call_times, fits = true;
    struct map callees = {0};
    for (size_t i = 0; fits && timed && i < profile->calls.count; i++)
        fits = map_put(&callees, profile->calls.items[i].callee, 0, 0);
    for (size_t i = 0; fits && i < profile->calls.count; i++) {
        const struct call *call = &profile->calls.items[i];
        if (call->count > 0 || call->total > 0)
            fits = add_call(summary, index, call,
                            timed && map_get(&callees, call->site, 0) == MAP_NONE);
    }
    /* A caller that was never timed, such as the one that started the timing, has no other total.
     */
    for (size_t i = 0; i < summary->edges.count; i++) {
        struct edge *edge = &summary->edges.items[i];
        edge->detached &= edge->caller != MAP_NONE && summary->rows.items[edge->caller].calls > 0;
    }
    map_free(&callees);
    return fits;
}

int edge_compare(const void *left, const void *right)
{
    const struct edge *a = left;
    const struct edge *b = right;
    if (a->caller != b->caller)
        return COMPARE(a->caller, b->caller);
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a->callee, b->callee);
}

static bool number_cycles(struct summary *summary, const struct components *components)
{
    if (!vector_resize(&summary->cycles, summary->rows.count))
        return false;
    uint32_t *cycles = summary->cycles.items;
    uint32_t count = 0;
    for (size_t i = components->rows.count; i > 1; i--) {
        uint32_t row = components->rows.items[i - 1];
        uint32_t next = components->rows.items[i - 2];
        if (components->of_row.items[row] != components->of_row.items[next])
            continue;
        if (cycles[row] == 0)
            cycles[row] = ++count;
        cycles[next] = cycles[row];
    }
    return true;
}

/* An edge from a task comes from the tree, and its weight is in both totals already. */
static bool is_from_context(const struct summary *summary, const struct edge *edge)
{
    return edge->caller != MAP_NONE && summary->rows.items[edge->caller].kind == ROW_CONTEXT;
}

static double timed_weight(const struct summary *summary, const struct edge *edge)
{
    bool timed = summary->totals == TOTALS_MEASURED && !is_from_context(summary, edge);
    return timed ? (double)edge->weight : 0;
}

struct component_load {
    double weight; /* Its own, and its part of all that it calls, less what was timed of it. */
    double calls;  /* From outside. */
};

/*
 * Shares each component's weight among its callers by their counts. A cycle is taken as a whole,
 * since counts cannot say how the time divides inside it.
 *
 * Of timed calls, this shares only what their totals lack. Inlined hooks cost less than was taken
 * off for them, and so can leave a total below the sum of its parts.
 */
static bool share_among_callers(struct summary *summary, const struct components *components)
{
    struct component_load *loads = calloc((size_t)components->count + 1, sizeof *loads);
    if (!loads)
        return false;
    const uint32_t *of_row = components->of_row.items;
    for (size_t i = 0; i < summary->edges.count; i++) {
        const struct edge *edge = &summary->edges.items[i];
        if (edge->caller != MAP_NONE && !edge->detached &&
            of_row[edge->caller] == of_row[edge->callee])
            continue;
        loads[of_row[edge->callee]].calls += (double)edge->calls;
        loads[of_row[edge->callee]].weight -= timed_weight(summary, edge);
    }
    for (size_t i = 0; i < components->rows.count; i++) {
        uint32_t row = components->rows.items[i];
        double weight = (double)summary->rows.items[row].total;
        for (size_t at = components->first_edge.items[row];
             at < components->first_edge.items[row + 1]; at++) {
            struct edge *edge = &summary->edges.items[at];
            const struct component_load *callee = &loads[of_row[edge->callee]];
            double part = timed_weight(summary, edge);
            if ((edge->calls == 0 && part == 0) || edge->detached ||
                of_row[edge->callee] == of_row[row])
                continue;
            if (edge->calls > 0 && callee->weight > 0)
                part += callee->weight * (double)edge->calls / callee->calls;
            edge->weight = saturating_round(part);
            weight += part;
        }
        loads[of_row[row]].weight += weight;
        summary->rows.items[row].total = saturating_round(weight);
    }
    free(loads);
    return true;
}

/* A row's total is at least what its callers were charged for it, and at most everything. */
static bool raise_totals_to_edges(struct summary *summary)
{
    uint64_t *charged = calloc(summary->rows.count + 1, sizeof *charged);
    if (!charged)
        return false;
    for (size_t i = 0; i < summary->edges.count; i++) {
        const struct edge *edge = &summary->edges.items[i];
        if (!is_from_context(summary, edge))
            charged[edge->callee] = saturating_add(charged[edge->callee], edge->weight);
    }
    for (size_t i = 0; i < summary->rows.count; i++) {
        struct row *row = &summary->rows.items[i];
        row->total = charged[i] > row->total ? charged[i] : row->total;
        row->total = row->total > summary->profile->total ? summary->profile->total : row->total;
    }
    free(charged);
    return true;
}

/*
 * What the totals have gained or lost since they were timed is an error in the overhead of each
 * call, so the longest call has its share of it too.
 */
static void correct_longest(struct summary *summary, const uint64_t *timed)
{
    for (size_t i = 0; i < summary->rows.count; i++) {
        struct row *row = &summary->rows.items[i];
        if (!row->calls)
            continue;
        uint64_t mean = row->total / row->calls + (row->total % row->calls != 0);
        if (row->total > timed[i])
            row->longest = saturating_add(row->longest, (row->total - timed[i]) / row->calls);
        row->longest = row->longest < mean         ? mean
                       : row->longest > row->total ? row->total
                                                   : row->longest;
    }
}

static bool derive_totals(struct summary *summary, const struct components *components)
{
    uint64_t *timed = calloc(summary->rows.count + 1, sizeof *timed);
    for (size_t i = 0; timed && i < summary->edges.count; i++) {
        const struct edge *edge = &summary->edges.items[i];
        if (!is_from_context(summary, edge))
            timed[edge->callee] = saturating_add(timed[edge->callee], edge->weight);
    }
    bool fits = timed && share_among_callers(summary, components) && raise_totals_to_edges(summary);
    if (fits && summary->profile->meta.has_call_times)
        correct_longest(summary, timed);
    free(timed);
    return fits;
}

static enum totals kind_of_totals(const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    if (summary->options.by == BY_TASK || summary->options.by == BY_CONTEXT ||
        summary->options.by == BY_CORE)
        return TOTALS_UNKNOWN;
    if (profile->meta.has_stacks)
        return TOTALS_MEASURED;
    /* Counts and times are by function, and say nothing of a file's or a line's callees. */
    if (summary->edges.count == 0 || !summary->has_calls || summary->options.by != BY_FUNCTION ||
        profile->total == 0)
        return TOTALS_UNKNOWN;
    return profile->meta.has_call_times ? TOTALS_MEASURED : TOTALS_ESTIMATED;
}

bool graph_build(struct summary *summary, const struct tree *tree)
{
    const struct profile *profile = summary->profile;
    summary->has_calls = profile->meta.has_calls &&
                         (summary->options.by == BY_FUNCTION || summary->options.by == BY_FILE);
    struct map index = {0};
    bool fits =
        add_stacks(summary, tree, &index) && (!summary->has_calls || add_calls(summary, &index));
    map_free(&index);
    if (!fits)
        return false;

    vector_sort(&summary->edges, edge_compare);
    summary->totals = kind_of_totals(summary);
    struct components components;
    fits = components_find(&components, summary) && number_cycles(summary, &components);
    if (fits && summary->totals != TOTALS_UNKNOWN && !profile->meta.has_stacks) {
        fits = derive_totals(summary, &components);
        vector_sort(&summary->edges, edge_compare);
    }
    components_free(&components);
    return fits;
}
