/* The layout of the firmware's structures, from DWARF. */
#ifndef IMAGE_TYPES_H
#define IMAGE_TYPES_H

#include "image/image.h"

struct image_member {
    const char *name;
    uint64_t offset;
    uint64_t size; /* With any padding after it; 0 where there is no such member. */
};

/*
 * Fills in the named members of the first `struct TAG` that the main ELF defines. It reads every
 * unit's top level, so ask once.
 */
enum status image_find_members(struct image *image, const char *tag, struct image_member *members,
                               size_t count, struct error *err);

#endif
