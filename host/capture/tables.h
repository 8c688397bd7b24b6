/* The tables in a live target's RAM: our runtime's, or those of the eCos profiling package. */
#ifndef CAPTURE_TABLES_H
#define CAPTURE_TABLES_H

#include "base/buffer.h"
#include "event/sink.h"
#include "target/target.h"

/* One kind of tables, known by a symbol of the firmware's. */
struct table_keeper {
    const char *symbol;
    const char *method;
    /* Reads them in a few blocks. Tables that are not started, or are empty, are an error. */
    enum status (*fetch)(struct target *target, struct sink *sink, struct error *err);
    /* Only sets a flag: the firmware empties the tables at its next call or sample. */
    enum status (*clear)(struct target *target, struct error *err);
};

extern const struct table_keeper table_keeper_ecos;

/* Fails where the firmware keeps no tables. */
enum status table_keeper_find(const struct image *image, const struct table_keeper **keeper,
                              struct error *err);

/* An integer of 1 to 8 bytes in the target's byte order. */
enum status tables_read_integer(struct target *target, uint64_t address, size_t size,
                                uint64_t *value, struct error *err);
enum status tables_write_integer(struct target *target, uint64_t address, size_t size,
                                 uint64_t value, struct error *err);
/* Appends a block of the target's memory. */
enum status tables_read_block(struct target *target, uint64_t address, size_t size,
                              struct buffer *to, struct error *err);

#endif
