/* What the sampler costs the target, from the stream's records of its own time. */
#ifndef DECODE_STREAM_COST_H
#define DECODE_STREAM_COST_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros has seen nothing. */
struct stream_cost {
    uint64_t interrupts; /* Of the timer, that the samples which came stand for. */

    uint64_t counted; /* `interrupts`, at the last record. */
    bool has_gap;     /* Since then, so that the next record covers samples that never came. */
    /* Sums over the stretches between two records that came whole. Times are in seconds. */
    uint64_t measured; /* Interrupts. */
    double paused;
    double work;
    double latency; /* The last, which is the least so far. */
    double tick;    /* The longest. */
};

/* Takes the two words of a record of cost. */
void stream_cost_read(struct stream_cost *cost, const uint32_t *words, double clock_hz);

/* `missing` is the interrupts for which no sample stands. */

/* The seconds for which the timer stood, and which no sample therefore covers. */
double stream_cost_paused(const struct stream_cost *cost, uint64_t missing);
/*
 * The seconds spent in the timer's interrupt. False where the timer is too coarse to tell; then
 * they are an upper bound, or left as they were.
 */
bool stream_cost_in_handler(const struct stream_cost *cost, uint64_t missing, double *seconds);

#endif
