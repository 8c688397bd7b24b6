#include "view/html/heat.h"

#include "profile/graph/callers.h"
#include "profile/rows.h"

/* One of the profile's frames. The roots are nobody's children, so 0 means none. */
struct node {
    uint64_t self;
    uint64_t total;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t caller;
};

struct builder {
    struct heat *heat;
    struct summary *summary;
    VECTOR(struct node) nodes;
    struct heat_charges charges;
    VECTOR(uint32_t) open; /* For each line, how often it is on the path that is being walked. */
};

static bool build_nodes(struct builder *builder)
{
    const struct profile *profile = builder->summary->profile;
    if (!vector_resize(&builder->nodes, profile->frames.count))
        return false;
    struct node *nodes = builder->nodes.items;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        if (!(sample->context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED)))
            nodes[sample->stack].self += sample->weight;
        nodes[profile_shown_stack(profile, sample)].total += sample->weight;
    }
    uint32_t *callers = profile_callers(profile);
    if (!callers)
        return false;
    for (uint32_t frame = (uint32_t)profile->frames.count; frame-- > STACK_FIRST;) {
        struct node *parent = &nodes[callers[frame]];
        if (!nodes[frame].total)
            continue;
        parent->total += nodes[frame].total;
        nodes[frame].next_sibling = parent->first_child;
        nodes[frame].caller = callers[frame];
        parent->first_child = frame;
    }
    free(callers);
    return true;
}

/* MAP_NONE when memory runs out. */
static uint32_t find_line(struct heat *heat, struct heat_line line)
{
    uint32_t file = map_get(&heat->files, (uintptr_t)line.source.file, 0);
    if (file == MAP_NONE) {
        file = (uint32_t)heat->files.count;
        if (!map_put(&heat->files, (uintptr_t)line.source.file, 0, file))
            return MAP_NONE;
    }
    uint64_t place = map_pack(file, line.source.line);
    uint64_t owner = map_pack(line.row, line.source.function << 1 | line.inlined);
    uint32_t index = map_get(&heat->index, place, owner);
    if (index != MAP_NONE)
        return index;
    index = (uint32_t)heat->lines.count;
    bool fits = vector_push(&heat->lines, line) && map_put(&heat->index, place, owner, index);
    return fits ? index : MAP_NONE;
}

bool heat_charges_at(struct heat *heat, struct summary *summary, uint64_t address,
                     struct heat_charges *charges)
{
    size_t depth;
    const struct source_line *lines = profile_lines_at(summary->profile, address, &depth);
    charges->list.count = 0;
    for (size_t level = 0; level < depth; level++) {
        if (!lines[level].file || !lines[level].line)
            continue;
        size_t owner = summary->options.inlined ? level : depth - 1;
        struct heat_line key = {rows_code(summary, address, &lines[owner]), owner != level,
                                lines[level]};
        struct heat_charge charge = {key.row == MAP_NONE ? MAP_NONE : find_line(heat, key),
                                     level == 0 || !summary->options.inlined};
        if (charge.line == MAP_NONE || !vector_push(&charges->list, charge))
            return false;
    }
    return true;
}

static bool visit(struct builder *builder, uint32_t frame, bool leaving)
{
    const struct node *node = &builder->nodes.items[frame];
    uint64_t address = builder->summary->profile->frames.items[frame].address;
    if (!heat_charges_at(builder->heat, builder->summary, address, &builder->charges) ||
        !vector_resize(&builder->open, builder->heat->lines.count))
        return false;
    for (size_t i = 0; i < builder->charges.list.count; i++) {
        struct heat_charge charge = builder->charges.list.items[i];
        struct heat_line *line = &builder->heat->lines.items[charge.line];
        if (leaving) {
            builder->open.items[charge.line]--;
            continue;
        }
        if (builder->open.items[charge.line]++ == 0)
            line->total += node->total;
        if (charge.is_own)
            line->self += node->self;
    }
    return true;
}

static bool walk(struct builder *builder, uint32_t root)
{
    const struct node *nodes = builder->nodes.items;
    for (uint32_t at = nodes[root].first_child, next; at; at = next) {
        if (!visit(builder, at, false))
            return false;
        for (next = nodes[at].first_child; !next && at != root; at = nodes[at].caller) {
            if (!visit(builder, at, true))
                return false;
            next = nodes[at].next_sibling;
        }
    }
    return true;
}

bool heat_build(struct heat *heat, struct summary *summary)
{
    struct builder builder = {heat, summary};
    bool fits =
        build_nodes(&builder) && walk(&builder, STACK_ROOT) && walk(&builder, STACK_CUT_SHORT);
    vector_free(&builder.nodes);
    vector_free(&builder.open);
    vector_free(&builder.charges.list);
    return fits;
}

void heat_free(struct heat *heat)
{
    vector_free(&heat->lines);
    map_free(&heat->files);
    map_free(&heat->index);
}
