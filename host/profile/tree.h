/* Weights by path of rows: a call tree, from the outermost caller down or from the leaves up. */
#ifndef PROFILE_TREE_H
#define PROFILE_TREE_H

#include "base/map.h"
#include "base/vector.h"

/* Node 0 is the root and has no row, so 0 also means "none". A parent precedes its children. */
struct tree_node {
    uint32_t row;
    uint32_t parent;
    uint32_t first_child; /* The heaviest. */
    uint32_t next_sibling;
    uint64_t self;
    uint64_t total;
};

/* All zeros is an empty one. The functions that return bool are false when memory runs out. */
struct tree {
    VECTOR(struct tree_node) nodes;
    struct map index;
};

void tree_free(struct tree *tree);
/* Steps from `*node` to its child with that row, which is made if it is new. */
bool tree_descend(struct tree *tree, uint32_t *node, uint32_t row);
/* Once every `self` is in: adds up the totals, and links the children by weight. */
bool tree_finish(struct tree *tree);
/*
 * Makes the tree of callers: the root's children are the rows that have self weight, and theirs are
 * their callers. A path is not followed further once it weighs less than `least`.
 */
bool tree_invert(const struct tree *tree, uint64_t least, struct tree *inverted);

/* Visits a finished tree depth first, with no recursion. Start with all zeros. */
struct tree_walk {
    uint32_t node;
    uint32_t depth; /* 1 for the root's children. */
    bool leaving;   /* Each node is entered, and left after its children. */
};
bool tree_walk_next(const struct tree *tree, struct tree_walk *walk);

#endif
