#include "base/map.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64
};

struct map_slot {
    uint64_t first;
    uint64_t second;
    uint32_t value_plus_one; /* Zero in an empty slot. */
};

static size_t hash(uint64_t first, uint64_t second)
{
    uint64_t mixed = first * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 32) ^ second) * UINT64_C(0xd6e8feb86659fd93);
    mixed = (mixed ^ (mixed >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(mixed >> 32);
}

/* The slot that holds the key, or the empty one where it belongs. */
static struct map_slot *find(const struct map *map, uint64_t first, uint64_t second)
{
    size_t mask = map->capacity - 1;
    for (size_t i = hash(first, second) & mask;; i = (i + 1) & mask) {
        struct map_slot *slot = &map->slots[i];
        if ((slot->first == first && slot->second == second) || !slot->value_plus_one)
            return slot;
    }
}

static bool grow(struct map *map)
{
    struct map larger = {.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY,
                         .count = map->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const struct map_slot *slot = &map->slots[i];
        if (slot->value_plus_one)
            *find(&larger, slot->first, slot->second) = *slot;
    }
    free(map->slots);
    *map = larger;
    return true;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

uint32_t map_get(const struct map *map, uint64_t first, uint64_t second)
{
    return map->capacity ? find(map, first, second)->value_plus_one - 1 : MAP_NONE;
}

bool map_put(struct map *map, uint64_t first, uint64_t second, uint32_t value)
{
    if (value == MAP_NONE || (map->count >= map->capacity / 2 && !grow(map)))
        return false;
    struct map_slot *slot = find(map, first, second);
    map->count += !slot->value_plus_one;
    *slot = (struct map_slot){first, second, value + 1};
    return true;
}
