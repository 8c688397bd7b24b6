#include "stack_scan.h"

FWPROF_NO_HOOKS uint8_t *fwprof_put_literal(const struct fwprof_scan *scan, uint8_t *out,
                                            uintptr_t value)
{
    uintptr_t below_top = scan->top - value;
    if (value >> FWPROF_SMALL_BITS == 0) {
        value |= FWPROF_VALUE_SMALL << 8;
    } else if ((value ^ scan->code) >> FWPROF_CODE_BITS == 0) {
        *out++ = (uint8_t)((value ^ scan->code) >> 16);
    } else if (below_top % sizeof value == 0 && below_top < sizeof value << FWPROF_SMALL_BITS) {
        value = below_top / sizeof value | FWPROF_VALUE_BELOW_TOP << 8;
    } else if ((value ^ scan->data) >> FWPROF_DATA_BITS == 0) {
        *out++ = (uint8_t)((value ^ scan->data) >> 16 | FWPROF_VALUE_DATA);
    } else {
        unsigned size = value >> 16 >> 16 ? sizeof value : 4;
        *out++ = (uint8_t)(FWPROF_VALUE_PLAIN | size);
        for (; size > 2; size--)
            *out++ = (uint8_t)(value >> 8 * (size - 1));
    }
    out[0] = (uint8_t)(value >> 8);
    out[1] = (uint8_t)value;
    return out + 2;
}

FWPROF_INLINE uint8_t *put_value(const struct fwprof_scan *scan, uint8_t *out, uintptr_t value)
{
    uintptr_t mixed = value >> 1 ^ (FWPROF_SCAN_FOLDS ? value >> FWPROF_FOLD_SHIFT : 0);
    /* The index is negative, so its low byte has FWPROF_VALUE_CACHED set. */
    intptr_t index = (intptr_t)mixed | scan->cache_bits;
    if (scan->cache_end[index] == value) {
        *out = (uint8_t)index;
        return out + 1;
    }
    scan->cache_end[index] = value;
    return fwprof_put_literal(scan, out, value);
}

FWPROF_NO_HOOKS uint8_t *fwprof_put_value(const struct fwprof_scan *scan, uint8_t *out,
                                          uintptr_t value)
{
    return put_value(scan, out, value);
}

FWPROF_NO_HOOKS void fwprof_put_skipped(struct fwprof_scan *scan)
{
    uint8_t *out = scan->out;
    uintptr_t count = scan->skipped;
    for (; count > FWPROF_LONGEST_SKIP; count -= FWPROF_LONGEST_SKIP)
        *out++ = FWPROF_LONGEST_SKIP;
    *out = (uint8_t)count;
    scan->out = out + (count != 0);
    scan->skipped = 0;
}

#if !defined(FWPROF_PORT_SCAN) || defined(FWPROF_PORTABLE)

#if defined(FWPROF_PORT_SCAN_LOOPS) && !defined(FWPROF_PORTABLE)
#define hash_block fwprof_port_hash_block
#define pick_words fwprof_port_pick_words
#else

FWPROF_INLINE uintptr_t hash_block(const uintptr_t *words)
{
    uintptr_t hash = 0;
    for (const uintptr_t *end = words + FWPROF_BLOCK_WORDS; words != end; words += 3)
        hash =
            ((hash * SCAN_MULTIPLIER + words[0]) * SCAN_MULTIPLIER + words[1]) * SCAN_MULTIPLIER +
            words[2];
    return hash;
}

FWPROF_INLINE unsigned pick_words(const struct fwprof_scan *scan, const uintptr_t *words,
                                  unsigned count)
{
    unsigned mask = 0;
    while (count--) {
        uintptr_t word = words[count];
        mask = mask << 1 | (word >= scan->floor && (FWPROF_PORT_IS_RETURN_ADDRESS(word) ||
                                                    (word >= scan->low && word <= scan->high)));
    }
    return mask;
}

#endif

FWPROF_INLINE void put_block(struct fwprof_scan *scan, uintptr_t hash, unsigned mask,
                             const uintptr_t *value, const uintptr_t *end)
{
    uint8_t *out = scan->out;
    uint32_t mixed = (uint32_t)hash * SCAN_MULTIPLIER >> FWPROF_KNOWN_BLOCK_SHIFT;
    uint32_t index = (mixed & ~(uint32_t)scan->cache_bits) >> 1;
    if (scan->cache_end[index] == hash) {
        *out = (uint8_t)(FWPROF_ITEM_KNOWN_BLOCK + index);
        scan->out = out + 1;
        return;
    }
    scan->cache_end[index] = hash;
    if (mask & (mask - 1)) {
        *out++ = (uint8_t)(FWPROF_ITEM_BLOCK + (mask >> 8));
        *out++ = (uint8_t)mask;
    } else {
        unsigned item = FWPROF_ITEM_SPARSE_BLOCK;
        for (; mask; mask >>= 1)
            item++;
        *out++ = (uint8_t)item;
    }
    for (; value != end; value++)
        out = put_value(scan, out, *value);
    scan->out = out;
}

/* False if there was no room. */
FWPROF_INLINE bool scan_block(struct fwprof_scan *scan, const uintptr_t *from, unsigned first,
                              struct fwprof_block_slot *slot)
{
    /* Copied, so that what is sent is what was hashed, even if DMA writes to the stack. */
    uintptr_t kept[FWPROF_BLOCK_WORDS];
    uintptr_t *end = kept;
    uintptr_t hash = 0;
    unsigned picked = pick_words(scan, from, FWPROF_BLOCK_WORDS - first);
    unsigned mask = picked << first;
    for (; picked; picked >>= 1, from++)
        if (picked & 1)
            hash = hash * SCAN_MULTIPLIER + (*end++ = *from);
    hash = hash * SCAN_MULTIPLIER + mask;
    if (hash == slot->kept) {
        scan->skipped++;
        return true;
    }
    if (scan->out >= scan->limit)
        return false;
    slot->kept = hash;
    if (scan->skipped)
        fwprof_put_skipped(scan);
    put_block(scan, hash, mask, kept, end);
    return true;
}

FWPROF_NO_HOOKS struct fwprof_block_slot *fwprof_scan_blocks(struct fwprof_scan *scan,
                                                             const uintptr_t *from, unsigned first,
                                                             struct fwprof_block_slot *slot)
{
    uintptr_t hash = SCAN_NO_HASH;
    while (scan_block(scan, from, first, slot)) {
        slot++->words = hash;
        from += FWPROF_BLOCK_WORDS - first;
        first = 0;
        for (; from != scan->end && (hash = hash_block(from)) == slot->words; slot++) {
            from += FWPROF_BLOCK_WORDS;
            scan->skipped++;
        }
        if (from == scan->end)
            break;
        scan->low = (uintptr_t)from;
    }
    return slot;
}

#endif
