#include "target/memory_cache.h"

#include <string.h>

enum {
    FIRST_BLOCK = 128,
    LARGEST_BLOCK = 2048,
    MEMORY_EDGE = 1024, /* Memories end at a multiple of this. */
};

void memory_cache_reset(struct memory_cache *cache, struct link *link, uint64_t top)
{
    cache->link = link;
    cache->top = top;
    cache->status = STATUS_OK;
    cache->next_size = link->cheap_read ? link->cheap_read : FIRST_BLOCK;
    cache->used = 0;
    cache->block_count = 0;
}

static bool serve(const struct memory_cache *cache, uint64_t address, void *data, size_t size)
{
    for (size_t i = cache->block_count; i-- > 0;) {
        const struct memory_block *block = &cache->blocks[i];
        uint64_t offset = address - block->address;
        if (offset < block->size && size <= block->size - offset) {
            memcpy(data, block->bytes + offset, size);
            return true;
        }
    }
    return false;
}

/* A corrupt stack can point anywhere. */
static bool touches_devices(const struct link *link, uint64_t address, size_t size)
{
    const struct cpu_debug *debug = link_cpu_debug(link);
    return debug->touches_devices && debug->touches_devices(address, address + size);
}

static bool fetch(struct memory_cache *cache, uint64_t address, size_t size)
{
    struct link *link = cache->link;
    if (cache->status != STATUS_OK || cache->block_count == MEMORY_CACHE_BLOCKS ||
        size > MEMORY_CACHE_SIZE - cache->used || address + size < address ||
        touches_devices(link, address, size))
        return false;
    uint8_t *bytes = cache->bytes + cache->used;
    enum status status = link->operations->read(link, address, bytes, size, &cache->failure);
    if (status != STATUS_OK) {
        cache->status = link->broken ? status : STATUS_OK;
        return false;
    }
    cache->blocks[cache->block_count++] = (struct memory_block){address, size, bytes};
    cache->used += size;
    return true;
}

static bool read_plainly(void *context, uint64_t address, void *data, size_t size)
{
    struct memory_cache *cache = context;
    return serve(cache, address, data, size) ||
           (fetch(cache, address, size) && serve(cache, address, data, size));
}

/* A frame's saved registers are asked for in any order, so a block starts a little lower. */
static bool read_ahead(void *context, uint64_t address, void *data, size_t size)
{
    struct memory_cache *cache = context;
    if (serve(cache, address, data, size))
        return true;
    uint64_t start = address - address % (FIRST_BLOCK / 4);
    size_t block = cache->next_size;
    if (cache->next_size < LARGEST_BLOCK)
        cache->next_size *= 2;
    if (start < cache->top && cache->top - start < block)
        block = (size_t)(cache->top - start);

    size_t to_edge = (size_t)(MEMORY_EDGE - start % MEMORY_EDGE);
    if (!fetch(cache, start, block) && to_edge < block)
        fetch(cache, start, to_edge);
    return read_plainly(cache, address, data, size);
}

struct memory_reader memory_cache_stack_reader(struct memory_cache *cache)
{
    return (struct memory_reader){.context = cache, .read = read_ahead};
}

struct memory_reader memory_cache_plain_reader(struct memory_cache *cache)
{
    return (struct memory_reader){.context = cache, .read = read_plainly};
}
