/* A sample's stack from the inside out, with the same special rows as a summary gives it. */
#ifndef EXPORT_STACK_WALK_H
#define EXPORT_STACK_WALK_H

#include "profile/summary.h"

struct stack_step {
    const char *special; /* The name of a row such as [sleep], or null for known code. */
    uint64_t address;    /* 0 where there is none. */
    /* For known code: the innermost inlined function first, and the one that holds it last. */
    const struct source_line *lines;
    size_t depth;
};

struct stack_walk {
    const struct profile *profile;
    const char *leaf;
    uint32_t stack;
};

struct stack_walk stack_walk_start(const struct profile *profile, const struct sample *sample);
/* False after the outermost frame. There is always at least one step. */
bool stack_walk_next(struct stack_walk *walk, struct stack_step *step);
struct stack_step stack_step_at(const struct profile *profile, uint64_t address);

#endif
