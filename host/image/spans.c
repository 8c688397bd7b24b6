#include "image/spans.h"

static int compare_spans(const void *one, const void *other)
{
    const struct span *left = one;
    const struct span *right = other;
    if (left->start != right->start)
        return COMPARE(left->start, right->start);
    return COMPARE(left->value, right->value);
}

/* Emits the ranges of the `open` stack from `from` up to `to`, closing those that end there. */
static void emit(struct spans *flat, struct spans *open, uint64_t from, uint64_t to)
{
    while (open->list.count && from < to) {
        const struct span *top = &open->list.items[open->list.count - 1];
        uint64_t end = top->end < to ? top->end : to;
        if (end > from) {
            flat->list.items[flat->list.count++] = (struct span){from, end, top->value};
            from = end;
        }
        if (top->end <= to)
            open->list.count--;
    }
}

bool spans_flatten(struct spans *spans)
{
    size_t count = spans->list.count;
    struct spans flat = {0};
    struct spans open = {0};
    if (!count)
        return true;
    /* Each range adds itself, and splits at most one other. */
    if (!vector_reserve(&flat.list, 2 * count) || !vector_reserve(&open.list, count)) {
        vector_free(&flat.list);
        return false;
    }

    vector_sort(&spans->list, compare_spans);
    for (size_t i = 0; i < count; i++) {
        const struct span *span = &spans->list.items[i];
        open.list.items[open.list.count++] = *span;
        emit(&flat, &open, span->start, i + 1 < count ? span[1].start : UINT64_MAX);
    }
    vector_free(&open.list);
    vector_free(&spans->list);
    *spans = flat;
    return true;
}

uint32_t spans_find(const struct spans *spans, uint64_t address)
{
    size_t count = vector_count_up_to(&spans->list, address);
    if (!count || address >= spans->list.items[count - 1].end)
        return MAP_NONE;
    return spans->list.items[count - 1].value;
}
