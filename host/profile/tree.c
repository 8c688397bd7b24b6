#include "profile/tree.h"

void tree_free(struct tree *tree)
{
    vector_free(&tree->nodes);
    map_free(&tree->index);
}

static bool has_root(struct tree *tree)
{
    return tree->nodes.count > 0 || vector_push(&tree->nodes, (struct tree_node){.row = MAP_NONE});
}

bool tree_descend(struct tree *tree, uint32_t *node, uint32_t row)
{
    uint32_t parent = *node;
    *node = map_get(&tree->index, parent, row);
    if (*node != MAP_NONE)
        return true;
    if (!has_root(tree))
        return false;
    *node = (uint32_t)tree->nodes.count;
    return vector_push(&tree->nodes, ((struct tree_node){.row = row, .parent = parent})) &&
           map_put(&tree->index, parent, row, *node);
}

struct ranked {
    uint64_t total;
    uint32_t node;
};

static int lightest_first(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    return a->total != b->total ? COMPARE(a->total, b->total) : COMPARE(b->node, a->node);
}

bool tree_finish(struct tree *tree)
{
    VECTOR(struct ranked) ranks = {0};
    if (!has_root(tree) || !vector_resize(&ranks, tree->nodes.count - 1))
        return false;
    struct tree_node *nodes = tree->nodes.items;
    for (size_t i = 0; i < tree->nodes.count; i++)
        nodes[i].total = nodes[i].self;
    for (size_t i = ranks.count; i > 0; i--) {
        nodes[nodes[i].parent].total += nodes[i].total;
        ranks.items[i - 1] = (struct ranked){nodes[i].total, (uint32_t)i};
    }
    vector_sort(&ranks, lightest_first);
    for (size_t i = 0; i < ranks.count; i++) {
        struct tree_node *child = &nodes[ranks.items[i].node];
        child->next_sibling = nodes[child->parent].first_child;
        nodes[child->parent].first_child = ranks.items[i].node;
    }
    vector_free(&ranks);
    return true;
}

/* One node's self weight, on its way up the old tree and down the new one. */
struct climber {
    uint32_t from;
    uint32_t to;
    uint64_t weight;
};

bool tree_invert(const struct tree *tree, uint64_t least, struct tree *inverted)
{
    VECTOR(struct climber) climbers = {0};
    bool fits = true;
    for (uint32_t i = 1; fits && i < tree->nodes.count; i++) {
        if (tree->nodes.items[i].self)
            fits = vector_push(&climbers, ((struct climber){i, 0, tree->nodes.items[i].self}));
    }
    /* All climb one level at a time, so that a path's whole weight is known before it goes on. */
    while (fits && climbers.count > 0) {
        for (size_t i = 0; fits && i < climbers.count; i++) {
            struct climber *climber = &climbers.items[i];
            fits = tree_descend(inverted, &climber->to, tree->nodes.items[climber->from].row);
            if (fits)
                inverted->nodes.items[climber->to].total += climber->weight;
            climber->from = tree->nodes.items[climber->from].parent;
        }
        size_t kept = 0;
        for (size_t i = 0; fits && i < climbers.count; i++) {
            struct tree_node *reached = &inverted->nodes.items[climbers.items[i].to];
            if (climbers.items[i].from && reached->total >= least)
                climbers.items[kept++] = climbers.items[i];
            else
                reached->self += climbers.items[i].weight;
        }
        climbers.count = kept;
    }
    vector_free(&climbers);
    return fits && tree_finish(inverted);
}

bool tree_walk_next(const struct tree *tree, struct tree_walk *walk)
{
    const struct tree_node *node = &tree->nodes.items[walk->node];
    if (!walk->leaving && node->first_child)
        *walk = (struct tree_walk){node->first_child, walk->depth + 1, false};
    else if (!walk->leaving)
        walk->leaving = true;
    else if (node->next_sibling)
        *walk = (struct tree_walk){node->next_sibling, walk->depth, false};
    else
        *walk = (struct tree_walk){node->parent, walk->depth - 1, true};
    return walk->node != 0;
}
