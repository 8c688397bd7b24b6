/* A heap whose blocks are powers of two in size, with a list of free blocks for each. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"

union header {
    unsigned order;     /* in use: the block, header included, holds 1 << order bytes */
    union header *next; /* free */
    max_align_t alignment;
};

enum {
    LEAST_ORDER = 5,
    ORDERS = 31
};

extern char board_heap_start[], board_heap_end[];

static union header *free_blocks[ORDERS];
static char *unused = board_heap_start;

static size_t capacity(unsigned order)
{
    return ((size_t)1 << order) - sizeof(union header);
}

BOARD_REPLACEABLE void *malloc(size_t size)
{
    unsigned order = LEAST_ORDER;
    while (capacity(order) < size)
        if (++order == ORDERS)
            return NULL;
    union header *block = free_blocks[order];
    if (block) {
        free_blocks[order] = block->next;
    } else if ((size_t)(board_heap_end - unused) >> order) {
        block = (union header *)unused;
        unused += (size_t)1 << order;
    } else {
        return NULL;
    }
    block->order = order;
    return block + 1;
}

BOARD_REPLACEABLE void free(void *memory)
{
    if (!memory)
        return;
    union header *block = (union header *)memory - 1;
    union header **list = &free_blocks[block->order];
    block->next = *list;
    *list = block;
}

BOARD_REPLACEABLE void *calloc(size_t count, size_t size)
{
    size_t total;
    void *memory = __builtin_mul_overflow(count, size, &total) ? NULL : malloc(total);
    return memory ? memset(memory, 0, total) : NULL;
}

BOARD_REPLACEABLE void *realloc(void *memory, size_t size)
{
    if (!memory)
        return malloc(size);
    size_t held = capacity(((union header *)memory - 1)->order);
    if (size <= held)
        return memory;
    void *larger = malloc(size);
    if (larger) {
        memcpy(larger, memory, held);
        free(memory);
    }
    return larger;
}
