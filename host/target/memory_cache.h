/* Serves many small reads of a stopped core's memory from a few block reads. */
#ifndef TARGET_MEMORY_CACHE_H
#define TARGET_MEMORY_CACHE_H

#include "link/link.h"
#include "unwind/unwind.h"

enum {
    MEMORY_CACHE_SIZE = 64 * 1024, /* Past this, or this many blocks, reads fail. */
    MEMORY_CACHE_BLOCKS = 48,
};

struct memory_cache {
    struct link *link;
    uint64_t top; /* Blocks end here rather than run past it. 0 for nowhere. */
    /* The first failure that broke the link. A read that the target refuses is none. */
    enum status status;
    struct error failure;

    size_t next_size;
    size_t used;
    size_t block_count;
    struct memory_block {
        uint64_t address;
        size_t size;
        const uint8_t *bytes;
    } blocks[MEMORY_CACHE_BLOCKS];
    uint8_t bytes[MEMORY_CACHE_SIZE];
};

/* Forgets everything: call it at each stop. The readers point to the cache. */
void memory_cache_reset(struct memory_cache *cache, struct link *link, uint64_t top);
/* Reads ahead, further each time, as suits a stack. */
struct memory_reader memory_cache_stack_reader(struct memory_cache *cache);
/* Reads no more than is asked for, as suits scattered variables. */
struct memory_reader memory_cache_plain_reader(struct memory_cache *cache);

#endif
