/* The text of the source files that a profile names. */
#ifndef VIEW_SOURCE_H
#define VIEW_SOURCE_H

#include "base/buffer.h"
#include "base/strings.h"

enum {
    SOURCE_MAX_SIZE = 64 * 1024 * 1024
};

struct source_file {
    const char *path;        /* Where it was found. */
    double modified;         /* In seconds since 1970. */
    VECTOR(uint32_t) starts; /* One for each line. */
    struct buffer text;
};

/* All zeros is one with no mappings. */
struct sources {
    VECTOR(const char *) mappings;
    struct strings paths;
    struct map index;
    VECTOR(struct source_file *) files;
};

void sources_free(struct sources *sources);
/* "FROM=TO" looks under the folder TO for paths under FROM. The text must outlive `sources`. */
enum status sources_add_mapping(struct sources *sources, const char *mapping, struct error *err);
/*
 * Tries each mapping in turn, the path as it is, and then where a path from another system or
 * machine would be. `*file` is null where that finds no regular, readable file of at most
 * SOURCE_MAX_SIZE. A file is read once, and lives as long as `sources`.
 */
enum status sources_open(struct sources *sources, const char *path, const struct source_file **file,
                         struct error *err);
/* A line, counted from 1, without its end. Null past the last, or for a null file. */
const char *source_text(const struct source_file *file, uint32_t line);

#endif
