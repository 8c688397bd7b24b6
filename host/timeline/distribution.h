/* Durations, in bounded memory: a histogram within 1%, beside the exact extremes and mean. */
#ifndef TIMELINE_DISTRIBUTION_H
#define TIMELINE_DISTRIBUTION_H

#include "base/vector.h"

#include <stdint.h>

/* All zeros is an empty one. Times are in seconds, to the nanosecond. */
struct distribution {
    uint64_t count;
    double sum;
    double min;
    double max;
    double max_at;            /* When the first of the longest began. */
    VECTOR(uint64_t) buckets; /* From the shortest up; each is at most 0.8% wide. */
    VECTOR(double) sums;      /* Of each bucket, so that a steady duration has exact quantiles. */
    uint32_t first_bucket;
};

/* False when memory runs out. */
bool distribution_add(struct distribution *distribution, double seconds, double began_at);
void distribution_free(struct distribution *distribution);
/* The least duration that this share of them, from 0 to 1, do not exceed. 0 where there are none.
 */
double distribution_quantile(const struct distribution *distribution, double share);

static inline double distribution_mean(const struct distribution *distribution)
{
    return distribution->count ? distribution->sum / (double)distribution->count : 0;
}

/* The least duration that falls in `buckets[index]`, which may be one past the last. */
double distribution_bucket_start(const struct distribution *distribution, size_t index);

#endif
