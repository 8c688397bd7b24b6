#include "view/annotation.h"

#include "base/numbers.h"
#include "image/spans.h"
#include "profile/graph/callers.h"

#include <string.h>

static void add_cost(struct cost *sum, struct cost cost)
{
    sum->self = saturating_add(sum->self, cost.self);
    sum->total = saturating_add(sum->total, cost.total);
}

/* How many of the address's source lines are the function's or inlined into it; 0 if none is. */
static size_t depth_inside(const struct annotation *annotation, uint64_t address,
                           const struct source_line **lines)
{
    size_t depth;
    *lines = profile_lines_at(annotation->profile, address, &depth);
    while (depth && (*lines)[depth - 1].function != annotation->function)
        depth--;
    return depth;
}

static bool charge_address(struct annotation *annotation, struct map *index, uint64_t address,
                           struct cost cost)
{
    uint32_t at = map_get(index, address, 0);
    if (at == MAP_NONE) {
        at = (uint32_t)annotation->addresses.count;
        if (!vector_push(&annotation->addresses, ((struct annotated_address){address})) ||
            !map_put(index, address, 0, at))
            return false;
    }
    add_cost(&annotation->addresses.items[at].cost, cost);
    add_cost(&annotation->cost, cost);
    return true;
}

static bool charge_samples(struct annotation *annotation)
{
    const struct profile *profile = annotation->profile;
    VECTOR(uint32_t) innermost = {0}; /* For each stack, its innermost frame in the function. */
    struct map index = {0};
    uint32_t *callers = profile_callers(profile);
    bool fits = callers && vector_resize(&innermost, profile->frames.count);
    for (uint32_t i = STACK_FIRST; fits && i < profile->frames.count; i++) {
        const struct stack_frame *frame = &profile->frames.items[i];
        const struct source_line *lines;
        innermost.items[i] =
            depth_inside(annotation, frame->address, &lines) ? i : innermost.items[callers[i]];
    }
    for (size_t i = 0; fits && i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        uint32_t frame = innermost.items[sample->stack];
        if (!frame || !sample->weight || !sample_blames_stack(sample))
            continue;
        bool own =
            frame == sample->stack && !(sample->context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED));
        fits = charge_address(annotation, &index, profile->frames.items[frame].address,
                              (struct cost){own ? sample->weight : 0, sample->weight});
    }
    free(callers);
    vector_free(&innermost);
    map_free(&index);
    return fits;
}

static bool is_same_line(const struct source_line *one, const struct source_line *other)
{
    return one->function == other->function && one->file == other->file && one->line == other->line;
}

/* Gives the line's number, or 0 when memory runs out. */
static uint32_t charge_line(struct annotation *annotation, struct map *index, uint32_t parent,
                            const struct source_line *source, struct cost cost)
{
    /* Lines that differ only in their file or function are told apart by the second key. */
    uint64_t key = map_pack(parent, source->line);
    uint64_t attempt = 0;
    uint32_t at;
    while ((at = map_get(index, key, attempt)) != MAP_NONE &&
           !is_same_line(&annotation->lines.items[at].source, source))
        attempt++;
    if (at == MAP_NONE) {
        at = (uint32_t)annotation->lines.count;
        if (!vector_push(&annotation->lines, ((struct annotated_line){parent, at + 1, *source})) ||
            !map_put(index, key, attempt, at))
            return 0;
    }
    add_cost(&annotation->lines.items[at].cost, cost);
    return at + 1;
}

static bool charge_lines(struct annotation *annotation)
{
    struct map index = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < annotation->addresses.count; i++) {
        const struct annotated_address *address = &annotation->addresses.items[i];
        const struct source_line *lines;
        uint32_t parent = 0;
        for (size_t depth = depth_inside(annotation, address->address, &lines); fits && depth--;) {
            parent = charge_line(annotation, &index, parent, &lines[depth], address->cost);
            fits = parent != 0;
        }
    }
    map_free(&index);
    return fits;
}

static int compare_addresses(const void *one, const void *other)
{
    const struct annotated_address *left = one;
    const struct annotated_address *right = other;
    return COMPARE(left->address, right->address);
}

static int compare_lines(const void *one, const void *other)
{
    const struct annotated_line *left = one;
    const struct annotated_line *right = other;
    if (left->parent != right->parent)
        return COMPARE(left->parent, right->parent);
    if (left->source.function != right->source.function)
        return COMPARE(left->source.function, right->source.function);
    if (left->source.file != right->source.file)
        return strcmp(left->source.file ? left->source.file : "",
                      right->source.file ? right->source.file : "");
    return COMPARE(left->source.line, right->source.line);
}

enum status annotation_build(struct annotation *annotation, const struct profile *profile,
                             uint32_t function, struct error *err)
{
    *annotation = (struct annotation){profile, function};
    if (!charge_samples(annotation) || !charge_lines(annotation))
        return error_no_memory(err);
    vector_sort(&annotation->addresses, compare_addresses);
    vector_sort(&annotation->lines, compare_lines);
    return STATUS_OK;
}

void annotation_free(struct annotation *annotation)
{
    vector_free(&annotation->addresses);
    vector_free(&annotation->lines);
}

struct cost annotation_cost(const struct annotation *annotation, uint64_t start, uint64_t end)
{
    struct cost cost = {0};
    size_t i = start ? vector_count_up_to(&annotation->addresses, start - 1) : 0;
    for (; i < annotation->addresses.count && annotation->addresses.items[i].address < end; i++)
        add_cost(&cost, annotation->addresses.items[i].cost);
    return cost;
}
