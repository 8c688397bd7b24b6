/* A hash table from a pair of 64-bit integers to a 32-bit one. All zeros is an empty one. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a missing key gives; no key can hold it. */
#define MAP_NONE UINT32_MAX

struct map {
    struct map_slot *slots;
    size_t capacity; /* Zero, or a power of two. */
    size_t count;
};

void map_free(struct map *map);
uint32_t map_get(const struct map *map, uint64_t first, uint64_t second);
/* Adds the key, or replaces its value. False when memory runs out, or the value is MAP_NONE. */
bool map_put(struct map *map, uint64_t first, uint64_t second, uint32_t value);

/* Two 32-bit numbers as one half of a key. */
static inline uint64_t map_pack(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

#endif
