/* Finds the innermost of many nested address ranges by binary search. */
#ifndef IMAGE_SPANS_H
#define IMAGE_SPANS_H

#include "base/map.h"
#include "base/vector.h"

struct span {
    uint64_t start;
    uint64_t end; /* Exclusive. */
    uint32_t value;
};

/* Push ranges in any order, then flatten them once. All zeros is an empty set. */
struct spans {
    VECTOR(struct span) list;
};

/*
 * Makes the ranges sorted and disjoint. Where they overlap, the later start wins, and then the
 * greater value. False when memory runs out.
 */
bool spans_flatten(struct spans *spans);
/* The value at an address, or MAP_NONE. */
uint32_t spans_find(const struct spans *spans, uint64_t address);

/* How many items of a sorted array, each beginning with a 64-bit address, are at or below one. */
static inline size_t count_up_to(const void *items, size_t count, size_t size, uint64_t address)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        bool above = *(const uint64_t *)((const char *)items + (low + half) * size) <= address;
        low += above ? half + 1 : 0;
        count = above ? count - half - 1 : half;
    }
    return low;
}

#define vector_count_up_to(vector, address) \
    count_up_to((vector)->items, (vector)->count, sizeof *(vector)->items, address)

#endif
