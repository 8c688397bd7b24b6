/*
 * The tables of the eCos profiling package. A dump of them is ECOS_DUMP_MARK with its zero byte,
 * profile_gmon_hdr, profile_hist_hdr and the histogram; then, with call graphs, a byte that says
 * whether the arcs overflowed, and the live arcs. The GDB script writes the same.
 */
#ifndef IMPORT_GMON_ECOS_H
#define IMPORT_GMON_ECOS_H

#include "decode/tables/tables.h"

#define ECOS_DUMP_MARK "fwprof-ecos"

/* Sizes and offsets, for addresses of `word` bytes. */
#define ECOS_FILE_HEADER_SIZE ((size_t)20)
#define ECOS_BIN_COUNT_AT(word) ((size_t)2 * (word))
#define ECOS_HISTOGRAM_HEADER_SIZE(word) (ECOS_BIN_COUNT_AT(word) + 24)
#define ECOS_BIN_SIZE ((size_t)2)
#define ECOS_ARC_RECORD_AT ((size_t)8)
#define ECOS_ARC_SIZE(word) (ECOS_ARC_RECORD_AT + (size_t)2 * (word) + 4)

bool ecos_is_dump(const uint8_t *data, size_t size);
/* Tables that hold nothing are an error. */
enum status ecos_decode(const uint8_t *data, size_t size, struct sink *sink, struct error *err);

#endif
