/*
 * Tables hold sums, and a sink takes increases. This collects the sums of one snapshot of the
 * tables, and sends what they have gained since the one before.
 */
#ifndef DECODE_TABLES_GROWTH_H
#define DECODE_TABLES_GROWTH_H

#include "event/sink.h"

struct growing_call {
    struct call now;
    struct call sent;
};

struct growing_sample {
    uint64_t address;
    enum tables_weight {
        WEIGHT_ON_TIME,
        WEIGHT_LATE,
        WEIGHT_OF_CALLS,  /* The self time of a function's timed calls. */
        WEIGHT_ELSEWHERE, /* Time that is no known function's. It has no address. */
    } kind;
    struct sample_context context; /* Its task and its interrupt. */
    uint64_t now;
    uint64_t sent;
};

/* All zeros is nothing, and so is one that has been freed. */
struct tables_growth {
    VECTOR(struct growing_call) calls;
    VECTOR(struct growing_sample) samples;
    struct map call_index;
    struct map sample_index;
    struct map tasks;       /* From the target's identity of each to the sink's number. */
    uint64_t dropped_calls; /* Sent so far. */
    uint64_t without_site;  /* A function whose compiler gave mcount no call site, or 0. */
};

/* Each adds to the sums of the snapshot that is being read. */
enum status tables_growth_add_call(struct tables_growth *growth, const struct call *call,
                                   struct error *err);
enum status tables_growth_add_weight(struct tables_growth *growth, uint64_t address,
                                     enum tables_weight kind, struct sample_context context,
                                     uint64_t weight, struct error *err);
/* Ends a snapshot. Nothing is ever taken back, so calls get their flags only from the `last`. */
enum status tables_growth_send(struct tables_growth *growth, bool last, struct sink *sink,
                               struct error *err);
/* For tables that have been cleared: forgets the sums, and keeps the tasks. */
void tables_growth_restart(struct tables_growth *growth);
void tables_growth_free(struct tables_growth *growth);

#endif
