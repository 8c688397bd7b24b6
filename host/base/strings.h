/* A set of strings, numbered from 0 in the order that they came. All zeros is an empty one. */
#ifndef BASE_STRINGS_H
#define BASE_STRINGS_H

#include "base/map.h"
#include "base/vector.h"

struct strings {
    VECTOR(char *) texts; /* Each stays where it is until the set is freed. */
    struct map index;
};

void strings_free(struct strings *strings);
/* The number of the text, which is copied if it is new. MAP_NONE when memory runs out. */
uint32_t strings_add(struct strings *strings, const char *text);
/* The same for `size` bytes that hold no zero byte. */
uint32_t strings_add_sized(struct strings *strings, const char *text, size_t size);
/* The set's own copy of the text, so that equal texts have equal pointers. Null without memory. */
const char *strings_keep(struct strings *strings, const char *text);

#endif
