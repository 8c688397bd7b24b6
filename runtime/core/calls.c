/* Counting calls by their pair of caller and callee. */
#include "tables.h"

FWPROF_NO_HOOKS void fwprof_count_dropped_call(uint32_t hash)
{
    volatile struct fwprof_tables_header *header = fwprof_root.header;
#ifdef FWPROF_PORT_ATOMICS
    uint32_t dropped = header->dropped_calls;
    while (dropped != UINT32_MAX &&
           !__atomic_compare_exchange_n(&header->dropped_calls, &dropped, dropped + 1, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#else
    if (header->dropped_calls != UINT32_MAX)
        header->dropped_calls++;
#endif
    /* From the sketch, the host works out how much memory would do. */
    hash = (hash ^ hash >> 15) * FWPROF_HASH_MULTIPLIER;
    hash = (hash ^ hash >> 15) * FWPROF_HASH_MULTIPLIER;
    uint8_t rank = 1;
    for (uint32_t bit = 0x08000000u; bit && !(hash & bit); bit >>= 1)
        rank++;
    if (header->sketch[hash >> 28] < rank)
        header->sketch[hash >> 28] = rank;
}

/* False if the count is full. */
FWPROF_INLINE bool add_to(volatile struct fwprof_arc *arc, uintptr_t more)
{
    uintptr_t count;
    do {
        count = arc->count;
        if (count == UINTPTR_MAX)
            return false;
    } while (!fwprof_compare_and_swap(&arc->count, count, count + more));
    return true;
}

/*
 * Masking does not keep out an NMI, nor anything from unprivileged code, so each half of the key
 * is claimed by a swap. Whoever comes between with the same callee may finish the claim.
 */
FWPROF_NO_HOOKS struct fwprof_arc *fwprof_arc_add(uintptr_t first, uintptr_t caller,
                                                  uintptr_t callee, uintptr_t count)
{
    const struct fwprof_root *root = &fwprof_root;
    uint32_t hash = fwprof_hash(caller, callee);
    uintptr_t key = callee - FWPROF_PORT_KEY_OFFSET;
    for (unsigned probe = 0; probe < FWPROF_MAX_PROBES; probe++) {
        uintptr_t slot = first + fwprof_probe(&hash, (uint32_t)root->slots) * root->stride;
        volatile struct fwprof_arc *arc = (struct fwprof_arc *)slot;
        if (!arc->callee && fwprof_compare_and_swap(&arc->callee, 0, key) &&
            callee != FWPROF_NO_CALLEE)
            fwprof_tables_note_code(root->header, callee);
        if (arc->callee != key)
            continue;
        if (!arc->caller)
            fwprof_compare_and_swap(&arc->caller, 0, caller);
        if (arc->caller == caller && add_to(arc, count))
            return (struct fwprof_arc *)slot;
    }
    if (count)
        fwprof_count_dropped_call(fwprof_hash(caller, callee));
    return NULL;
}

FWPROF_NO_HOOKS __attribute__((noinline)) static void count_slowly(uintptr_t site, uintptr_t callee)
{
    volatile struct fwprof_tables_header *header = fwprof_tables_serve_requests();
    if (!header || !header->call_slots || header->format & FWPROF_TABLES_TIMED)
        return;
    uintptr_t state = fwprof_port_mask();
    if (!fwprof_root.pause_reasons)
        fwprof_arc_add((uintptr_t)fwprof_root.table, site ? site : FWPROF_NO_CALLER, callee, 1);
    fwprof_port_unmask(state);
}

FWPROF_NO_HOOKS __attribute__((used)) void fwprof_count_call(uintptr_t site, uintptr_t callee)
{
    const struct fwprof_root *root = &fwprof_root;
    if (root->gate == FWPROF_GATE_COUNT) {
        uint32_t hash = fwprof_hash(site, callee);
        for (unsigned probe = 0; probe < FWPROF_MAX_PROBES; probe++) {
            volatile struct fwprof_arc *arc =
                (struct fwprof_arc *)root->table + fwprof_probe(&hash, (uint32_t)root->slots);
            /* Read before the key, so that a clear in between makes the swap fail. */
            uintptr_t count = arc->count;
            if (count + 1 <= 1)
                break;
            if (arc->caller != site || arc->callee != callee - FWPROF_PORT_KEY_OFFSET)
                continue;
            if (fwprof_compare_and_swap(&arc->count, count, count + 1))
                return;
            break;
        }
    } else if (root->gate == FWPROF_GATE_SHUT) {
        return;
    }
    count_slowly(site, callee);
}

FWPROF_NO_HOOKS static enum fwprof_status start(const struct fwprof_config *config, void *memory,
                                                size_t size, uint32_t period)
{
    static const struct fwprof_layout layout = {.call_size = sizeof(struct fwprof_arc)};
    return fwprof_tables_start(config, memory, size, period, &layout);
}

const struct fwprof_tables fwprof_counted_calls = {
    .open = fwprof_share_memory,
    .start = start,
    .stop = fwprof_tables_stop,
    .rewind = fwprof_snapshot_rewind,
    .read = fwprof_snapshot_read,
};
