/*
 * The knapsack problem, but for one thing: a call that leaves the knapsack takes room too, for a
 * veneer that all such calls of one function share.
 */
#ifndef ADVICE_PLACEMENT_KNAPSACK_H
#define ADVICE_PLACEMENT_KNAPSACK_H

#include "base/vector.h"

#include <stdint.h>

/* An item's calls of one function. */
struct knapsack_call {
    uint32_t callee;
    uint32_t growth; /* The bytes by which the calls themselves grow if they leave. */
};

struct knapsack_item {
    uint64_t weight;
    uint64_t size;
    size_t first_call;
    size_t call_count;
    bool chosen;
};

struct knapsack {
    VECTOR(struct knapsack_item) items;
    VECTOR(struct knapsack_call) calls;
    /* Functions are numbered from 0. For each, the item that holds it, or UINT32_MAX. */
    const uint32_t *holders;
    size_t function_count;
    unsigned veneer_size;
};

struct knapsack_load {
    uint64_t weight;
    uint64_t bytes;
    uint64_t veneer_bytes; /* Of those. */
};

/* Sets each item's `chosen`. False when memory runs out. */
bool knapsack_fill(struct knapsack *knapsack, uint64_t room, struct knapsack_load *load);

#endif
