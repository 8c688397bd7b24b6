/* A growing array of any type. All zeros is an empty one. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define VECTOR(type)     \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/*
 * The macros take a pointer to a VECTOR, and evaluate it more than once. Those that allocate are
 * false when memory runs out, and then leave the vector as it was. Growth moves the items.
 */
#define vector_reserve(vector, wanted) \
    vector_grow(&(vector)->items, &(vector)->capacity, wanted, sizeof *(vector)->items)
/* Appends a value; wrap a compound literal in parentheses. */
#define vector_push(vector, value)                  \
    (vector_reserve(vector, (vector)->count + 1) && \
     ((vector)->items[(vector)->count] = (value), (vector)->count++, true))
/* Sets the count. New items are zeros. */
#define vector_resize(vector, wanted)                                                 \
    vector_set_count(&(vector)->items, &(vector)->count, &(vector)->capacity, wanted, \
                     sizeof *(vector)->items)
#define vector_sort(vector, compare) \
    array_sort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)
#define vector_free(vector)                         \
    (free((vector)->items), (vector)->items = NULL, \
     (void)((vector)->count = (vector)->capacity = 0))

/* -1, 0 or 1, for the compare functions of a sort. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* Like qsort, but equal items keep their order, so that results are the same on every system. */
void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* The macros' workers. `items` is the address of the pointer to the items. */
bool vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
bool vector_set_count(void *items, size_t *count, size_t *capacity, size_t wanted,
                      size_t item_size);

#endif
