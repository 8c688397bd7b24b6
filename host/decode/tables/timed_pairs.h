/* Reads the pairs of timed tables, with the callers, tasks and interrupts that they refer to. */
#ifndef DECODE_TABLES_TIMED_PAIRS_H
#define DECODE_TABLES_TIMED_PAIRS_H

#include "decode/tables/layout.h"

/* All zeros is an empty slot. */
struct timed_pair {
    bool in_use;
    uint64_t site;   /* As in a call: in the caller, or 0. A timed caller's is its `callee`. */
    uint64_t callee; /* 0 for a task's time outside all timed calls. */
    struct sample_context context;
    uint64_t count;
    /* In ticks. They may be below zero, where the overhead was less than was measured. */
    double times[TIME_FIELDS];
};

/* Set the first four members, and zero the rest. */
struct timed_pairs {
    const struct tables *tables;
    struct tables_growth *growth;
    struct sink *sink;
    bool last; /* No later snapshot can supply what this one lacks. */

    VECTOR(struct timed_pair) slots;
    uint64_t untold_handler; /* A trap handler that was timed as an ordinary call, or 0. */
};

/* Free `slots` after a failure too. */
enum status timed_pairs_read(struct timed_pairs *pairs, struct error *err);

/* The slot that a pointer of the target's leads to; `count` where it leads to none. */
size_t timed_slot_of(const struct tables *tables, uint64_t pointer, size_t first, size_t size,
                     size_t count);
uint64_t timed_time_at(const struct tables *tables, size_t offset);
double timed_ticks(uint64_t time);

#endif
