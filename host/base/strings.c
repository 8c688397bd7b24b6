#include "base/strings.h"

#include <string.h>

/* 64-bit FNV-1a. */
static uint64_t hash(const char *text, size_t size)
{
    uint64_t value = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        value = (value ^ (uint8_t)text[i]) * UINT64_C(0x100000001b3);
    return value;
}

void strings_free(struct strings *strings)
{
    for (size_t i = 0; i < strings->texts.count; i++)
        free(strings->texts.items[i]);
    vector_free(&strings->texts);
    map_free(&strings->index);
}

uint32_t strings_add_sized(struct strings *strings, const char *text, size_t size)
{
    /* Texts with one hash are told apart by the second half of the key. */
    uint64_t key = hash(text, size);
    uint64_t attempt = 0;
    for (uint32_t id; (id = map_get(&strings->index, key, attempt)) != MAP_NONE; attempt++) {
        const char *known = strings->texts.items[id];
        if (strncmp(known, text, size) == 0 && known[size] == '\0')
            return id;
    }

    uint32_t id = (uint32_t)strings->texts.count;
    char *copy = malloc(size + 1);
    if (!copy || !vector_reserve(&strings->texts, (size_t)id + 1) ||
        !map_put(&strings->index, key, attempt, id)) {
        free(copy);
        return MAP_NONE;
    }
    memcpy(copy, text, size);
    copy[size] = '\0';
    strings->texts.items[strings->texts.count++] = copy;
    return id;
}

uint32_t strings_add(struct strings *strings, const char *text)
{
    return strings_add_sized(strings, text, strlen(text));
}

const char *strings_keep(struct strings *strings, const char *text)
{
    uint32_t id = strings_add(strings, text);
    return id == MAP_NONE ? NULL : strings->texts.items[id];
}
