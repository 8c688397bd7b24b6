/*
 * How deep each task's stack went: the sum of the frames of its deepest call path. It covers the
 * whole capture, whatever a filter has kept.
 */
#ifndef PROFILE_TRAITS_STACK_USE_H
#define PROFILE_TRAITS_STACK_USE_H

#include "profile/summary.h"

struct stack_use {
    uint32_t deepest; /* That path's stack; STACK_ROOT where none is known. */
    uint64_t bytes;
    bool is_exact;    /* Else it is a lower bound. */
    bool is_borrowed; /* The task runs on the stack of main. */
};

struct stack_uses {
    VECTOR(struct stack_use) of_task; /* By number; and last, that of handlers. */
    uint32_t *callers;                /* See profile/graph/callers.h. */
    uint64_t *depths;                 /* For each frame, the bytes down to its end. */
};

/* False when memory runs out. Free them either way. */
bool stack_uses_find(struct stack_uses *uses, const struct profile *profile);
void stack_uses_free(struct stack_uses *uses);
/* Of a row of a summary by task. */
struct stack_use stack_use_of(const struct stack_uses *uses, const struct row *row);

#endif
