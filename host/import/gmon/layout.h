/* What the reader and the writer of gmon.out share. Integers are in the target's byte order. */
#ifndef IMPORT_GMON_LAYOUT_H
#define IMPORT_GMON_LAYOUT_H

#include "event/metadata.h"

#include <stddef.h>

#define GMON_SIGNATURE "gmon"
/*
 * Opens the header's spare bytes, which gprof ignores, in a file of ours. Then come a byte with
 * the unit, a byte with the factor by which the bins were multiplied, and the rate as a double.
 */
#define GMON_OWN_MARK "fw"

enum {
    GMON_SIGNATURE_SIZE = 4,
    GMON_OWN_MARK_SIZE = 2,
    GMON_VERSION = 1,
    GMON_BSD_VERSION = 0x00051879,
    GMON_SPARE_SIZE = 12,
    GMON_DIMENSION_SIZE = 15,
    GMON_BIN_SIZE = 2, /* In the file, and also the least code that a bin can cover. */
    GMON_BIN_MAX = 0xffff,
};

enum gmon_tag {
    GMON_TAG_HISTOGRAM,
    GMON_TAG_ARC,
    GMON_TAG_BLOCKS,
};

/* Weight that belongs to no code has bins at the top of the address space, in a file of ours. */
enum gmon_reserved_bin {
    GMON_BIN_NO_ADDRESS,
    GMON_BIN_ASLEEP,
    GMON_BIN_MASKED,
};

static inline uint64_t gmon_reserved_address(const struct capture_metadata *meta,
                                             enum gmon_reserved_bin bin)
{
    uint64_t last = meta->address_size == 8 ? UINT64_MAX : UINT32_MAX;
    return last - 0xf + (uint64_t)bin * GMON_BIN_SIZE;
}

/* gprof knows 32-bit and 64-bit addresses only. */
static inline size_t gmon_address_size(const struct capture_metadata *meta)
{
    return meta->address_size == 8 ? 8 : 4;
}

#endif
