/* From a source line back to its code. */
#ifndef IMPORT_BACKTRACES_LINE_INDEX_H
#define IMPORT_BACKTRACES_LINE_INDEX_H

#include "base/map.h"
#include "base/vector.h"
#include "image/image.h"

/* Where a run of code for one line starts. */
struct line_start {
    uint64_t address;
    uint32_t level; /* In the place of that address; above 0, the line calls something inlined. */
    uint32_t next;  /* Another start of the same line, or MAP_NONE. */
};

/* All zeros is one that has yet to be built. */
struct line_index {
    bool built;
    VECTOR(struct line_start) starts;
    struct map first;
};

/* Tells files apart by their base names alone, since tools differ in how much of a path they show.
 */
uint64_t line_index_file_key(const char *path, size_t size);
/* Gives one of `starts`, or MAP_NONE. The first call resolves all of the image's code. */
enum status line_index_find(struct line_index *index, struct image *image, uint64_t file_key,
                            uint32_t line, uint32_t *start, struct error *err);
void line_index_free(struct line_index *index);

#endif
