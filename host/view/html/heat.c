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
    struct map files; /* Numbers them, to fit in a key of `index`. */
    struct map index;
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
static uint32_t find_line(struct builder *builder, struct heat_line line)
{
    uint32_t file = map_get(&builder->files, (uintptr_t)line.source.file, 0);
    if (file == MAP_NONE) {
        file = (uint32_t)builder->files.count;
        if (!map_put(&builder->files, (uintptr_t)line.source.file, 0, file))
            return MAP_NONE;
    }
    uint64_t place = map_pack(file, line.source.line);
    uint64_t owner = map_pack(line.row, line.source.function << 1 | line.inlined);
    uint32_t index = map_get(&builder->index, place, owner);
    if (index != MAP_NONE)
        return index;
    index = (uint32_t)builder->heat->lines.count;
    bool fits = vector_push(&builder->heat->lines, line) && vector_push(&builder->open, 0) &&
                map_put(&builder->index, place, owner, index);
    return fits ? index : MAP_NONE;
}

static bool visit(struct builder *builder, uint32_t frame, bool leaving)
{
    struct summary *summary = builder->summary;
    const struct node *node = &builder->nodes.items[frame];
    uint64_t address = summary->profile->frames.items[frame].address;
    size_t depth;
    const struct source_line *lines = profile_lines_at(summary->profile, address, &depth);
    for (size_t level = 0; level < depth; level++) {
        if (!lines[level].file || !lines[level].line)
            continue;
        size_t owner = summary->options.inlined ? level : depth - 1;
        struct heat_line key = {rows_code(summary, address, &lines[owner]), owner != level,
                                lines[level]};
        uint32_t index = key.row == MAP_NONE ? MAP_NONE : find_line(builder, key);
        if (index == MAP_NONE)
            return false;

        struct heat_line *line = &builder->heat->lines.items[index];
        if (leaving) {
            builder->open.items[index]--;
            continue;
        }
        if (builder->open.items[index]++ == 0)
            line->total += node->total;
        if (level == 0 || !summary->options.inlined)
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
    map_free(&builder.files);
    map_free(&builder.index);
    return fits;
}
