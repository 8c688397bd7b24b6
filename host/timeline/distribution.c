#include "timeline/distribution.h"

#include <math.h>
#include <string.h>

/* A bucket's number is the top of a double that holds nanoseconds: 128 buckets to an octave. */
enum {
    BUCKET_SHIFT = 52 - 7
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
    uint32_t first = had ? distribution->first_bucket : bucket;
    size_t below = bucket < first ? first - bucket : 0;
    size_t count = below ? had + below : (size_t)(bucket - first) + 1;
    if (!vector_resize(&distribution->sums, count) || !vector_resize(&distribution->buckets, count))
        return false;
    for (size_t i = had; below && i-- > 0;) {
        distribution->buckets.items[i + below] = distribution->buckets.items[i];
        distribution->sums.items[i + below] = distribution->sums.items[i];
        distribution->buckets.items[i] = 0;
        distribution->sums.items[i] = 0;
    }
    distribution->first_bucket = first - (uint32_t)below;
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
    distribution->sums.items[bucket - distribution->first_bucket] += count;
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
    vector_free(&distribution->sums);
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
    return round(distribution->sums.items[index] / (double)distribution->buckets.items[index]) /
           nanoseconds;
}
