/* Where in one function a profile's weight lies: by address, and by source line. */
#ifndef VIEW_ANNOTATION_H
#define VIEW_ANNOTATION_H

#include "profile/profile.h"

struct cost {
    uint64_t self;
    uint64_t total; /* With callees and sleep. Under recursion, only the innermost call counts. */
};

struct annotated_address {
    uint64_t address;
    struct cost cost;
};

/* A line of the function, or of a function that is inlined at another annotated line. */
struct annotated_line {
    uint32_t parent; /* That line's `number`; 0 for the function's own lines. */
    uint32_t number;
    struct source_line source;
    struct cost cost; /* With the code that is inlined there. */
};

/* It covers the function's own code, its clones, and the copies inlined into other functions. */
struct annotation {
    const struct profile *profile;
    uint32_t function;
    struct cost cost;
    VECTOR(struct annotated_address) addresses; /* By address. */
    VECTOR(struct annotated_line) lines;        /* By parent, function, file and line. */
};

/* The profile must outlive it. Free it after a failure too. */
enum status annotation_build(struct annotation *annotation, const struct profile *profile,
                             uint32_t function, struct error *err);
void annotation_free(struct annotation *annotation);
/* Of the addresses from `start` up to `end`. */
struct cost annotation_cost(const struct annotation *annotation, uint64_t start, uint64_t end);

#endif
