/* What the rules share: a profile's stacks, with the user's code told from the libraries'. */
#ifndef ADVICE_EVIDENCE_H
#define ADVICE_EVIDENCE_H

#include "profile/profile.h"

struct rule;

struct evidence_function {
    const struct rule *owner; /* Or null. */
    bool in_library;
    bool is_profiler;
    /* With exact counts: its critical sections that ran, and the instructions in them. */
    uint64_t sections;
    uint64_t masked;
};

struct evidence_frame {
    const struct place *place; /* Null for unknown code. */
    /* The outermost of this frame and its callers that is a rule's routine; or STACK_ROOT. */
    uint32_t routine;
    uint32_t section; /* Likewise, that is inside a critical section. */
    bool in_profiler;
};

struct evidence {
    const struct profile *profile;
    struct evidence_function *functions;
    struct evidence_frame *frames;
    uint32_t *callers;   /* See profile/graph/callers.h. */
    struct map handlers; /* By name: with 0, that it is a handler's; with 1, its function. */
};

/* False when memory runs out. Free it either way. */
bool evidence_gather(struct evidence *evidence, const struct profile *profile);
void evidence_free(struct evidence *evidence);

/* Whether a source file is one of a toolchain's libraries. */
bool evidence_is_library_file(const char *file);

/* The line, at a place, of the function whose code holds it. */
static inline const struct source_line *evidence_outer_line(const struct evidence *evidence,
                                                            const struct place *place)
{
    return &evidence->profile->lines.items[place->first + place->depth - 1];
}

/* Null for a frame in unknown code, or a root. */
const struct function *evidence_function_of(const struct evidence *evidence, uint32_t frame);
/* The number of the function that has a name from the profile's `handlers`, or MAP_NONE. */
uint32_t evidence_handler_function(const struct evidence *evidence, const char *name);
/* The frame of the polling loop that a stack is in, or was called from; else STACK_ROOT. */
uint32_t evidence_polling_frame(const struct evidence *evidence, uint32_t stack);

/* Walks outwards through the source lines of a stack, inlined ones too. Set the first two. */
struct line_walk {
    uint32_t frame;
    uint32_t level; /* The next one, from the innermost. */
};
/* Null past the outermost line, and at unknown code. */
const struct source_line *evidence_next_line(const struct evidence *evidence,
                                             struct line_walk *walk);

#endif
