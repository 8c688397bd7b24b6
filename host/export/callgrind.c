/* Valgrind's callgrind format, for KCachegrind and callgrind_annotate. */
#include "base/numbers.h"
#include "base/text.h"
#include "export/exporter.h"
#include "export/stack_walk.h"
#include "profile/graph/callers.h"
#include "profile/rows.h"

#include <inttypes.h>

#define NO_CALLEE MAP_NONE

/* The cost of one instruction, or of the calls from it to one function. */
struct cost {
    uint32_t row;
    uint32_t callee;
    uint64_t address;
    uint64_t weight;
    uint64_t calls;
};

struct callgrind {
    struct buffer *out;
    const struct profile *profile;
    struct summary summary;
    /*
     * One past the summary's rows. Readers add up a function's total from the calls to it, so
     * every stack needs a caller at its top.
     */
    uint32_t root;

    VECTOR(struct cost) costs;
    struct map cost_index;
    struct tree frames;    /* A node for each of the profile's frames, with the same number. */
    VECTOR(uint32_t) open; /* By row, how often it is on the path that is being walked. */
    VECTOR(bool) named;    /* By row. */
    struct strings files;
};

/* The summary has the row already. MAP_NONE when memory runs out. */
static uint32_t row_of(struct callgrind *callgrind, struct stack_step step)
{
    return step.special ? rows_special(&callgrind->summary, step.special)
                        : rows_code(&callgrind->summary, step.address, &step.lines[step.depth - 1]);
}

static bool add_cost(struct callgrind *callgrind, struct cost cost)
{
    uint64_t rows = map_pack(cost.row, cost.callee);
    uint32_t index = map_get(&callgrind->cost_index, cost.address, rows);
    if (index == MAP_NONE)
        return map_put(&callgrind->cost_index, cost.address, rows,
                       (uint32_t)callgrind->costs.count) &&
               vector_push(&callgrind->costs, cost);
    struct cost *sum = &callgrind->costs.items[index];
    sum->weight = saturating_add(sum->weight, cost.weight);
    sum->calls = saturating_add(sum->calls, cost.calls);
    return true;
}

/* MAP_NONE when memory runs out. */
static uint32_t row_of_frame(struct callgrind *callgrind, uint32_t frame)
{
    struct stack_walk walk = {callgrind->profile, .stack = frame};
    struct stack_step step;
    return stack_walk_next(&walk, &step) ? row_of(callgrind, step) : callgrind->root;
}

static bool add_call_from(struct callgrind *callgrind, uint32_t frame, uint32_t callee,
                          uint64_t weight)
{
    struct cost cost = {row_of_frame(callgrind, frame), callee,
                        callgrind->profile->frames.items[frame].address, weight};
    return cost.row != MAP_NONE && add_cost(callgrind, cost);
}

static bool add_sample(struct callgrind *callgrind, const struct sample *sample)
{
    struct stack_walk walk = stack_walk_start(callgrind->profile, sample);
    struct stack_walk start = walk;
    struct stack_step step;
    stack_walk_next(&walk, &step);
    uint32_t row = row_of(callgrind, step);
    if (row == MAP_NONE ||
        !add_cost(callgrind, (struct cost){row, NO_CALLEE, step.address, sample->weight}))
        return false;
    if (!callgrind->profile->meta.has_stacks)
        return true;
    callgrind->frames.nodes.items[start.stack].self += sample->weight;
    return !start.leaf || add_call_from(callgrind, start.stack, row, sample->weight);
}

/* Only the outermost call to a function carries the weight, so that recursion counts once. */
static bool add_stacks(struct callgrind *callgrind)
{
    struct tree *tree = &callgrind->frames;
    uint32_t *callers = profile_callers(callgrind->profile);
    if (!callers)
        return false;
    for (size_t i = STACK_FIRST; i < tree->nodes.count; i++)
        tree->nodes.items[i].parent = callers[i];
    free(callers);
    bool fits = tree_finish(tree);
    for (struct tree_walk walk = {0}; fits && tree_walk_next(tree, &walk);) {
        struct tree_node *node = &tree->nodes.items[walk.node];
        if (node->total == 0)
            continue;
        if (walk.leaving) {
            callgrind->open.items[node->row]--;
            continue;
        }
        node->row = row_of_frame(callgrind, walk.node);
        fits = node->row != MAP_NONE &&
               add_call_from(callgrind, node->parent, node->row,
                             callgrind->open.items[node->row]++ ? 0 : node->total);
    }
    return fits;
}

/* The sites of an edge that is among `edges` share its weight by their counts. */
static bool add_call(struct callgrind *callgrind, const struct map *edges, const struct call *call)
{
    const struct profile *profile = callgrind->profile;
    struct cost cost = {
        .row = call->site ? row_of(callgrind, stack_step_at(profile, call->site)) : callgrind->root,
        .callee = row_of(callgrind, stack_step_at(profile, call->callee)),
        .address = call->site,
        .calls = call->count,
    };
    uint32_t index = map_get(edges, call->site ? cost.row : MAP_NONE, cost.callee);
    if (index != MAP_NONE) {
        const struct edge *edge = &callgrind->summary.edges.items[index];
        cost.weight =
            saturating_round((double)edge->weight * (double)call->count / (double)edge->calls);
    }
    return cost.row != MAP_NONE && cost.callee != MAP_NONE && add_cost(callgrind, cost);
}

static bool add_calls(struct callgrind *callgrind)
{
    const struct profile *profile = callgrind->profile;
    const struct summary *summary = &callgrind->summary;
    /* With stacks, the weights come from those. */
    struct map edges = {0};
    bool fits = true;
    for (uint32_t i = 0; fits && !profile->meta.has_stacks && i < summary->edges.count; i++)
        fits = map_put(&edges, summary->edges.items[i].caller, summary->edges.items[i].callee, i);
    for (size_t i = 0; fits && summary->has_calls && i < profile->calls.count; i++) {
        if (profile->calls.items[i].count)
            fits = add_call(callgrind, &edges, &profile->calls.items[i]);
    }
    map_free(&edges);
    return fits;
}

static int compare_costs(const void *left_cost, const void *right_cost)
{
    const struct cost *left = left_cost;
    const struct cost *right = right_cost;
    if (left->row != right->row)
        return COMPARE(left->row, right->row);
    if (left->address != right->address)
        return COMPARE(left->address, right->address);
    return COMPARE(left->callee, right->callee);
}

static bool collect_costs(struct callgrind *callgrind)
{
    callgrind->root = (uint32_t)callgrind->summary.rows.count;
    if (!vector_resize(&callgrind->open, callgrind->root + 1) ||
        !vector_resize(&callgrind->named, callgrind->root + 1) || !add_calls(callgrind))
        return false;
    const struct profile *profile = callgrind->profile;
    if (profile->meta.has_stacks && !vector_resize(&callgrind->frames.nodes, profile->frames.count))
        return false;
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (profile->samples.items[i].weight && !add_sample(callgrind, &profile->samples.items[i]))
            return false;
    }
    if (profile->meta.has_stacks && !add_stacks(callgrind))
        return false;
    vector_sort(&callgrind->costs, compare_costs);
    return true;
}

static void write_text_line(struct buffer *out, const char *start, const char *text)
{
    buffer_string(out, start);
    text_append_safe(out, text);
    buffer_u8(out, '\n');
}

/* A name is spelt out once, and goes by its number after that. */
static void write_name(struct buffer *out, const char *key, uint32_t index, const char *new_name)
{
    buffer_printf(out, "%s=(%" PRIu32 ")", key, index + 1);
    write_text_line(out, new_name ? " " : "", new_name ? new_name : "");
}

static void write_file(struct callgrind *callgrind, const char *key, const char *file)
{
    size_t known = callgrind->files.texts.count;
    file = file ? file : "???";
    uint32_t index = strings_add(&callgrind->files, file);
    callgrind->out->failed = callgrind->out->failed || index == MAP_NONE;
    write_name(callgrind->out, key, index, index == known ? file : NULL);
}

static const struct row *row_at(const struct callgrind *callgrind, uint32_t row)
{
    static const struct row root = {ROW_SPECIAL, "[root]"};
    return row == callgrind->root ? &root : &callgrind->summary.rows.items[row];
}

static void write_function(struct callgrind *callgrind, const char *key, uint32_t index)
{
    const struct row *row = row_at(callgrind, index);
    write_name(callgrind->out, key, index, callgrind->named.items[index] ? NULL : row->name);
    callgrind->named.items[index] = true;
}

/*
 * Inlined code goes to the line that calls it. A line in another file goes to the function's
 * first, because callgrind_annotate would make a second function of it. So does a timed function
 * as a whole, because that program trips over a file with no line at all.
 */
static uint32_t line_of(const struct callgrind *callgrind, const struct cost *cost)
{
    const struct row *row = row_at(callgrind, cost->row);
    size_t depth = 0;
    const struct source_line *lines = profile_lines_at(callgrind->profile, cost->address, &depth);
    bool in_file = row->kind == ROW_CODE && depth && lines[depth - 1].file == row->file;
    return in_file && callgrind->profile->meta.unit != UNIT_TICKS ? lines[depth - 1].line
                                                                  : row->line;
}

static void write_costs(struct callgrind *callgrind)
{
    for (size_t i = 0; i < callgrind->costs.count; i++) {
        const struct cost *cost = &callgrind->costs.items[i];
        const char *file = row_at(callgrind, cost->row)->file;
        if (i == 0 || cost->row != cost[-1].row) {
            buffer_u8(callgrind->out, '\n');
            write_file(callgrind, "fl", file);
            write_function(callgrind, "fn", cost->row);
        }
        if (cost->callee != NO_CALLEE) {
            /* callgrind_annotate cuts its own folder off `fl` only, and then lists a callee twice.
             */
            if (row_at(callgrind, cost->callee)->file != file)
                write_file(callgrind, "cfl", row_at(callgrind, cost->callee)->file);
            write_function(callgrind, "cfn", cost->callee);
            /* Readers take the cost after a count of 0 for the caller's own. */
            buffer_printf(callgrind->out, "calls=%" PRIu64 " 0 %" PRIu32 "\n",
                          cost->calls ? cost->calls : 1, row_at(callgrind, cost->callee)->line);
        }
        buffer_printf(callgrind->out, "0x%" PRIx64 " %" PRIu32 " %" PRIu64 "\n", cost->address,
                      line_of(callgrind, cost), cost->weight);
    }
}

static void write_header(const struct callgrind *callgrind)
{
    const struct profile *profile = callgrind->profile;
    struct buffer *out = callgrind->out;
    buffer_string(out, "# callgrind format\nversion: 1\ncreator: fwprof " FWPROF_RELEASE "\n");
    write_text_line(out, "cmd: ", profile->meta.firmware);
    write_text_line(out, "desc: Method: ", profile->meta.method);
    if (profile->meta.has_stacks && !profile->meta.has_calls)
        buffer_string(out, "desc: Calls: not counted; each call site shows as 1\n");
    if (callgrind->summary.totals == TOTALS_ESTIMATED)
        buffer_string(out, "desc: Inclusive cost: estimated from call counts\n");
    for (size_t i = 0; i < profile->warnings.count; i++)
        write_text_line(out, "desc: Warning: ", profile->warnings.items[i].text);
    buffer_printf(out, "positions: instr line\nevents: %s\nsummary: %" PRIu64 "\n\n",
                  profile_unit_name(profile->meta.unit), profile->total);
    write_name(out, "ob", 0, *profile->meta.firmware ? profile->meta.firmware : "???");
}

static enum status write_callgrind(struct buffer *out, const struct export_request *request,
                                   struct error *err)
{
    struct callgrind callgrind = {out, request->profile};
    enum status status =
        summary_build(&callgrind.summary, request->profile, (struct summary_options){0}, err);
    if (status == STATUS_OK && !collect_costs(&callgrind))
        status = error_no_memory(err);
    if (status == STATUS_OK) {
        write_header(&callgrind);
        write_costs(&callgrind);
        status = buffer_status(out, err);
    }
    strings_free(&callgrind.files);
    vector_free(&callgrind.named);
    vector_free(&callgrind.open);
    tree_free(&callgrind.frames);
    map_free(&callgrind.cost_index);
    vector_free(&callgrind.costs);
    summary_free(&callgrind.summary);
    return status;
}

const struct exporter exporter_callgrind = {
    "callgrind", {"callgrind.out", ".callgrind"}, EXPORT_ONE_ELF, false, write_callgrind,
};
