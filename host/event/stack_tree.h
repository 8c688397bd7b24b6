/* Numbers call stacks, so that an event can name one in a word. */
#ifndef EVENT_STACK_TREE_H
#define EVENT_STACK_TREE_H

#include "base/error.h"
#include "base/map.h"

/*
 * Stacks form a tree, so that those with the same callers share them. A stack is the number of its
 * innermost frame, which is greater than its parent's. The first two frames are roots, without an
 * address; as a sample's stack, a root means that no address is known.
 */
enum {
    STACK_ROOT,      /* Above the outermost frame of a whole stack, or above a lone PC. */
    STACK_CUT_SHORT, /* Above the outermost frame known, where unwinding could not go on. */
    STACK_FIRST,
    STACK_MAX_DEPTH = 4096,
};

struct stack_frame {
    /* Inside the instruction: an interrupted PC as it is, a return address minus 1. */
    uint64_t address;
    uint32_t parent;
    uint32_t depth; /* 0 for the roots. */
};

/* A vector of frames. Read it freely, and change it only through the functions. */
struct stack_tree {
    struct stack_frame *items;
    size_t count;
    size_t capacity;
    struct map index;
};

/* Adds the roots to a zeroed tree. False when memory runs out. */
bool stack_tree_start(struct stack_tree *tree);
void stack_tree_free(struct stack_tree *tree);

/* The stack of `address` below `parent`. Past STACK_MAX_DEPTH it starts again, cut short. */
enum status stack_tree_add(struct stack_tree *tree, uint32_t parent, uint64_t address,
                           uint32_t *stack, struct error *err);
/* The same for `depth` addresses, the innermost first. With none, it gives `parent`. */
enum status stack_tree_add_path(struct stack_tree *tree, uint32_t parent, const uint64_t *addresses,
                                size_t depth, uint32_t *stack, struct error *err);

#endif
