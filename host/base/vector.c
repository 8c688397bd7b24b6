#include "base/vector.h"

#include <stdint.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 16
};

bool vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted <= *capacity)
        return true;
    if (wanted > SIZE_MAX / 2 / item_size)
        return false;
    size_t larger = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    if (larger < wanted)
        larger = wanted;

    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, larger * item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = larger;
    return true;
}

bool vector_set_count(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
    if (!vector_grow(items, capacity, wanted, item_size))
        return false;
    if (wanted > *count) {
        char *memory;
        memcpy(&memory, items, sizeof memory);
        memset(memory + *count * item_size, 0, (wanted - *count) * item_size);
    }
    *count = wanted;
    return true;
}

struct sorting {
    size_t size;
    int (*compare)(const void *, const void *);
    char *spare; /* Room for the left one of two runs. */
};

/* Merges the sorted items from `to` up to `right` with those from there up to `end`. */
static void merge(const struct sorting *sorting, char *to, const char *right, const char *end)
{
    size_t size = sorting->size;
    if (sorting->compare(right - size, right) <= 0)
        return;
    const char *left = memcpy(sorting->spare, to, (size_t)(right - to));
    for (; to < right && right < end; to += size) {
        const char **first = sorting->compare(left, right) <= 0 ? &left : &right;
        memcpy(to, *first, size);
        *first += size;
    }
    memcpy(to, left, (size_t)(right - to));
}

void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    struct sorting sorting = {size, compare, malloc(count * size)};
    char *start = items;
    for (size_t run = 1; sorting.spare && run < count; run *= 2) {
        for (size_t i = 0; i + run < count; i += 2 * run)
            merge(&sorting, start + i * size, start + (i + run) * size,
                  start + (i + 2 * run < count ? i + 2 * run : count) * size);
    }
    if (!sorting.spare)
        qsort(items, count, size, compare);
    free(sorting.spare);
}
