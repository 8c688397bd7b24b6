#include "timeline/distribution.h"

#include <math.h>
#include <string.h>

/* A bucket's number is the top of a double that holds nanoseconds: 64 buckets to an octave. */
enum {
    BUCKET_SHIFT = 52 - 6
};

static const double nanoseconds = 1e9;

static uint32_t bucket_of(double count)
{
    uint64_t bits;
    count = count < 1 ? 0.5 : count;
    memcpy(&bits, &count, sizeof bits);
    return (uint32_t)(bits >> BUCKET_SHIFT);
}

static bool make_room(struct distribution *distribution, uint32_t bucket)
{
    size_t had = distribution->buckets.count;
    if (had == 0)
        distribution->first_bucket = bucket;
    if (bucket >= distribution->first_bucket)
        return vector_resize(&distribution->buckets,
                             (size_t)(bucket - distribution->first_bucket) + 1);
    size_t more = distribution->first_bucket - bucket;
    if (!vector_resize(&distribution->buckets, had + more))
        return false;
    uint64_t *items = distribution->buckets.items;
    memmove(items + more, items, had * sizeof *items);
    memset(items, 0, more * sizeof *items);
    distribution->first_bucket = bucket;
    return true;
}

bool distribution_add(struct distribution *distribution, double seconds, double began_at)
{
    double count = (double)(int64_t)(seconds * nanoseconds + 0.5);
    uint32_t bucket = bucket_of(count);
    if (bucket - distribution->first_bucket >= distribution->buckets.count &&
        !make_room(distribution, bucket))
        return false;
    distribution->buckets.items[bucket - distribution->first_bucket]++;
    seconds = count / nanoseconds;
    if (distribution->count == 0 || seconds < distribution->min)
        distribution->min = seconds;
    if (distribution->count == 0 || seconds > distribution->max) {
        distribution->max = seconds;
        distribution->max_at = began_at;
    }
    distribution->count++;
    distribution->sum += seconds;
    return true;
}

void distribution_free(struct distribution *distribution)
{
    vector_free(&distribution->buckets);
}

double distribution_bucket_start(const struct distribution *distribution, size_t index)
{
    uint64_t bits = (uint64_t)(distribution->first_bucket + index) << BUCKET_SHIFT;
    double count;
    memcpy(&count, &bits, sizeof count);
    return count < 1 ? 0 : count / nanoseconds;
}

double distribution_quantile(const struct distribution *distribution, double share)
{
    double rank = ceil(share * (double)distribution->count - 1e-9);
    if (rank >= (double)distribution->count)
        return distribution->max;
    size_t index = 0;
    for (uint64_t below = distribution->buckets.items[0]; (double)below < rank;)
        below += distribution->buckets.items[++index];
    double middle = (distribution_bucket_start(distribution, index) +
                     distribution_bucket_start(distribution, index + 1)) /
                    2;
    return fmin(fmax(round(middle * nanoseconds) / nanoseconds, distribution->min),
                distribution->max);
}
