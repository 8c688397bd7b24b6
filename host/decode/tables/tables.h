/* The runtime's tables, as they lie in memory; docs/internals/tables-format.md specifies them. */
#ifndef DECODE_TABLES_TABLES_H
#define DECODE_TABLES_TABLES_H

#include "base/cursor.h"
#include "decode/tables/growth.h"
#include "fwprof_tables_format.h"

enum {
    TABLES_HEADER_SIZE = sizeof(struct fwprof_tables_header),
    TABLES_CLEAR_REQUEST_OFFSET = offsetof(struct fwprof_tables_header, clear_request),
};

/* A header that has been checked, and where the tables lie from its start. */
struct tables {
    struct fwprof_tables_header header;
    unsigned version;
    bool big_endian;
    bool timed;
    bool is_flight_recorder;
    unsigned word; /* The size of an address. */
    size_t frames_at;
    size_t frame_size;
    size_t calls_at;
    size_t call_size;
    size_t bins_at;
    const uint8_t *data;    /* For the caller to set: `header.size` bytes, the header first. */
    const uint8_t *present; /* Null, or for each word of those, whether it came. */
};

/* Reads TABLES_HEADER_SIZE bytes, and refuses what is no header, or one for another CPU. */
enum status tables_parse_header(struct tables *tables, const uint8_t *header,
                                const struct capture_metadata *meta, struct error *err);
/* Sends what the tables hold. Those that are waiting to be cleared add nothing. */
enum status tables_decode(const struct tables *tables, struct sink *sink, struct error *err);
/* The same, but empty tables are an error that says why they are. */
enum status tables_decode_some(const struct tables *tables, struct sink *sink, struct error *err);
/*
 * The same for one of several snapshots: sends what it has gained. A histogram, whose bins merge,
 * must come only as the `last`.
 */
enum status tables_decode_growth(const struct tables *tables, struct tables_growth *growth,
                                 bool last, struct sink *sink, struct error *err);
/* Each fails, with the message for tables that hold nothing. */
enum status tables_explain_empty(const struct tables *tables, struct error *err);
enum status tables_nothing_since_clear(struct error *err);

/* For the decoders of other call tables, and of each kind of ours. */

/* The first byte that a code pointer means; 0 for a mark such as an exception's return value. */
uint64_t tables_code_address(const struct image *image, uint64_t pointer);
/* The `site` of a call, from a return address as the CPU has it; 0 where that names no caller. */
enum status tables_find_site(struct tables_growth *growth, struct image *image, uint64_t pointer,
                             uint64_t callee, uint64_t *site, struct error *err);
/* Adds calls, from a return address and any address in the callee, both as the CPU has them. */
enum status tables_add_arc(struct tables_growth *growth, struct image *image, uint64_t site,
                           uint64_t callee, uint64_t count, struct error *err);
/* Refuses calls of which more than the tolerated share are to no code in the ELF. */
enum status tables_check_callees(const struct tables_growth *growth, struct sink *sink,
                                 double tolerated, struct error *err);
/* A block size, in whole kilobytes, that has `factor` times the room. */
uint64_t tables_larger_block(const struct tables *tables, double factor);
enum status tables_decode_timed(const struct tables *tables, struct tables_growth *growth,
                                bool last, struct sink *sink, size_t *live, struct error *err);

/* The `index`th address-sized field from an offset, which must be inside the tables. */
static inline uint64_t tables_field(const struct tables *tables, size_t offset, size_t index)
{
    return bytes_load(tables->data + offset + index * tables->word, tables->word,
                      tables->big_endian);
}

#endif
