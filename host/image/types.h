/* The layout of the firmware's structures, from DWARF. */
#ifndef IMAGE_TYPES_H
#define IMAGE_TYPES_H

#include "image/image.h"

struct image_member {
    /*
     * As in C: "base.prio". It passes through arrays, by their first elements, and through members
     * that have no name. Of several, parted by spaces, the first that exists counts. May be null.
     */
    const char *path;
    uint64_t offset;
    uint64_t size;   /* 0 where there is no such member. */
    uint64_t stride; /* Of the elements of the last array that the path passes through, or 0. */
    bool is_array;
    bool is_signed;
};

/*
 * Fills in the members of the first `struct TAG` that the main ELF defines. `*size` is 0 where
 * there is none. It reads every unit's top level, so ask once.
 */
enum status image_find_members(struct image *image, const char *tag, struct image_member *members,
                               size_t count, uint64_t *size, struct error *err);

#endif
