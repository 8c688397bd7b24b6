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
