/* Adds to a profile what tables have gained since an earlier snapshot of them. */
#ifndef DECODE_TABLES_GROWTH_H
#define DECODE_TABLES_GROWTH_H

#include "decode/tables/tables.h"

/* What has been added so far. All zeros is nothing, and so is one that has been freed. */
struct tables_growth {
    struct map calls;   /* From site and callee, to an entry of `sums`. */
    struct map samples; /* From address and flags, to one whose `self` is the weight. */
    VECTOR(struct call) sums;
    uint64_t dropped_calls;
};

/*
 * Nothing is ever taken back. So calls get their flags only from the `last` snapshot, and a
 * histogram, whose bins merge, must be added only then.
 */
enum status tables_growth_add(struct tables_growth *growth, const struct tables *tables, bool last,
                              const struct tables_sink *sink, struct error *err);
void tables_growth_free(struct tables_growth *growth);

#endif
