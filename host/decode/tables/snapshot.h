/* Puts the records that a transport or the console carries back together into tables. */
#ifndef DECODE_TABLES_SNAPSHOT_H
#define DECODE_TABLES_SNAPSHOT_H

#include "base/buffer.h"
#include "decode/tables/tables.h"

/* All zeros is one that has not begun. */
struct snapshot {
    struct buffer memory;  /* Up to the last record; what was left out is zeros. */
    struct buffer present; /* For each word of that, whether it came. */
    size_t unbroken;       /* The bytes from the start that have all come. */
    uint32_t records;
    uint32_t check;
    bool whole; /* Its last record came, and every earlier one. */
};

/* May keep the snapshot, by snapshot_move. */
typedef enum status snapshot_receiver(void *context, struct snapshot *snapshot, struct error *err);

/*
 * Adds whole records, whose words are in the given byte order. Each snapshot that ends, or that the
 * start of another cuts off, goes to the receiver. Malformed records are left out.
 */
enum status snapshot_add(struct snapshot *snapshot, struct cursor records,
                         snapshot_receiver *receiver, void *context, struct error *err);
/* Hands over one that the input's end has cut off. */
enum status snapshot_end(struct snapshot *snapshot, snapshot_receiver *receiver, void *context,
                         struct error *err);
void snapshot_move(struct snapshot *to, struct snapshot *from);
void snapshot_free(struct snapshot *snapshot);

bool snapshot_has_header(const struct snapshot *snapshot);
/* For one with a header. The tables point into the snapshot, which is padded to their size. */
enum status snapshot_tables(struct snapshot *snapshot, const struct capture_metadata *meta,
                            struct tables *tables, struct error *err);

#endif
