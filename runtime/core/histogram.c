/*
 * Samples by exact address. Where a new address finds no room, the two smallest bins on its path
 * become one, under either's address with a chance in proportion to its count. That leaves the
 * expected count of every address, and so of every function, what it was; big bins stay exact;
 * and code that first runs late gets bins of its own.
 */
#include "../include/fwprof_wire.h"
#include "tables.h"

/* True with a chance of `part` in `whole`. */
FWPROF_NO_HOOKS static bool random_choice(uint32_t seed, uintptr_t part, uintptr_t whole)
{
    seed = fwprof_wire_check(FWPROF_CHECK_SEED, seed);
    for (; whole > 0xffffu; whole >>= 1)
        part >>= 1;
    return (seed >> 16) * (uint32_t)whole >> 16 < part;
}

/* Gives the bin that is now free. */
FWPROF_NO_HOOKS static volatile struct fwprof_bin *
merge(volatile struct fwprof_tables_header *header, volatile struct fwprof_bin *one,
      volatile struct fwprof_bin *other, uintptr_t address)
{
    uintptr_t sum = one->count + other->count;
    if (sum < one->count)
        return NULL;
    if (header->merged_bins != UINT32_MAX)
        header->merged_bins++;
    bool keep_one = random_choice(header->merged_bins + fwprof_hash(address, sum), one->count, sum);
    volatile struct fwprof_bin *freed = keep_one ? other : one;
    freed->count = 0;
    (keep_one ? one : other)->count = sum;
    return freed;
}

/* The bin that has the address and room for the count, or else an empty one; null if all is full.
 */
FWPROF_NO_HOOKS static volatile struct fwprof_bin *
find(volatile struct fwprof_tables_header *header, uintptr_t address, uint32_t count)
{
    struct fwprof_bin *bins = fwprof_bins(header);
    struct fwprof_bin *least = NULL, *second = NULL;
    uint32_t slots = header->bin_slots;
    uint32_t hash = fwprof_hash(address, address);
    for (unsigned probe = 0; probe < FWPROF_MAX_PROBES; probe++) {
        struct fwprof_bin *bin = &bins[fwprof_probe(&hash, slots)];
        if (!bin->count || (bin->address == address && bin->count + count >= count))
            return bin;
        if (!least || bin->count < least->count) {
            second = least;
            least = bin;
        } else if (bin != least && (!second || bin->count < second->count)) {
            second = bin;
        }
    }
    if (!second)
        second = least == bins ? bins + 1 : bins;
    return second->count ? merge(header, least, second, address) : second;
}

FWPROF_NO_HOOKS static void sample(const struct fwprof_event *event)
{
    volatile struct fwprof_tables_header *header = fwprof_tables_serve_requests();
    if (!header)
        return;
    uintptr_t address = event->pc | (event->context & FWPROF_CONTEXT_LATE ? FWPROF_BIN_LATE : 0);
    uintptr_t state = fwprof_port_mask();
    volatile struct fwprof_bin *bin = find(header, address, event->count);
    if (!bin) {
        header->merged_bins = UINT32_MAX;
    } else {
        if (!bin->count) {
            bin->address = address;
            fwprof_tables_note_code(header, event->pc);
        }
        bin->count += event->count;
    }
    fwprof_port_unmask(state);
}

FWPROF_NO_HOOKS static enum fwprof_status start_alone(const struct fwprof_config *config,
                                                      void *memory, size_t size, uint32_t period)
{
    static const struct fwprof_layout layout = {.has_bins = true};
    return fwprof_tables_start(config, memory, size, period, &layout);
}

FWPROF_NO_HOOKS static enum fwprof_status
start_with_calls(const struct fwprof_config *config, void *memory, size_t size, uint32_t period)
{
    static const struct fwprof_layout layout = {.call_size = sizeof(struct fwprof_arc),
                                                .has_bins = true};
    return fwprof_tables_start(config, memory, size, period, &layout);
}

const struct fwprof_tables fwprof_histogram = {
    .open = fwprof_share_memory,
    .start = start_alone,
    .stop = fwprof_tables_stop,
    .sample = sample,
    .rewind = fwprof_snapshot_rewind,
    .read = fwprof_snapshot_read,
};

const struct fwprof_tables fwprof_calls_and_histogram = {
    .open = fwprof_share_memory,
    .start = start_with_calls,
    .stop = fwprof_tables_stop,
    .sample = sample,
    .rewind = fwprof_snapshot_rewind,
    .read = fwprof_snapshot_read,
};
