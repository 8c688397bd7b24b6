/*
 * How many samples are worth one independent sample, where they come in bursts (the design effect).
 * It compares the shares by function of each block of samples with those of the block before, so a
 * firmware whose work changes slowly is not taken for noise.
 */
#ifndef CAPTURE_SAMPLERS_CORRELATION_H
#define CAPTURE_SAMPLERS_CORRELATION_H

#include "image/image.h"

enum {
    CORRELATION_GROUPS = 61 /* Functions are hashed into these. */
};

struct correlation_block {
    double counts[CORRELATION_GROUPS];
    double total;
};

/* All zeros has seen nothing. */
struct correlation {
    struct correlation_block current;
    struct correlation_block previous;
    struct correlation_block all;
    double differences;
    double weight;
    double pairs;
    struct image_symbol function; /* Of the last sample. */
};

void correlation_add(struct correlation *correlation, const struct image *image, uint64_t pc);
/* Call it between bursts. Gives the estimate so far, which is at least 1. */
double correlation_end_burst(struct correlation *correlation);

#endif
