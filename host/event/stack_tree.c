#include "event/stack_tree.h"

#include "base/vector.h"

bool stack_tree_start(struct stack_tree *tree)
{
    return vector_resize(tree, STACK_FIRST);
}

void stack_tree_free(struct stack_tree *tree)
{
    vector_free(tree);
    map_free(&tree->index);
}

enum status stack_tree_add(struct stack_tree *tree, uint32_t parent, uint64_t address,
                           uint32_t *stack, struct error *err)
{
    if (tree->items[parent].depth >= STACK_MAX_DEPTH)
        parent = STACK_CUT_SHORT;
    *stack = map_get(&tree->index, address, parent);
    if (*stack != MAP_NONE)
        return STATUS_OK;

    *stack = (uint32_t)tree->count;
    if (!vector_reserve(tree, tree->count + 1) || !map_put(&tree->index, address, parent, *stack))
        return error_no_memory(err);
    tree->items[tree->count++] =
        (struct stack_frame){address, parent, tree->items[parent].depth + 1};
    return STATUS_OK;
}

enum status stack_tree_add_path(struct stack_tree *tree, uint32_t parent, const uint64_t *addresses,
                                size_t depth, uint32_t *stack, struct error *err)
{
    enum status status = STATUS_OK;
    *stack = depth > STACK_MAX_DEPTH ? STACK_CUT_SHORT : parent;
    for (size_t i = depth < STACK_MAX_DEPTH ? depth : STACK_MAX_DEPTH;
         status == STATUS_OK && i-- > 0;)
        status = stack_tree_add(tree, *stack, addresses[i], stack, err);
    return status;
}
