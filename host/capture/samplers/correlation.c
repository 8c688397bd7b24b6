#include "capture/samplers/correlation.h"

#include <math.h>

/* Many times the reads of one packet, so that a block holds the correlation inside it. */
#define SMALLEST_BLOCK 256

void correlation_add(struct correlation *correlation, const struct image *image, uint64_t pc)
{
    struct image_symbol *function = &correlation->function;
    if (pc - function->address >= function->size && !image_function_at(image, pc, function))
        *function = (struct image_symbol){0};
    size_t group = (size_t)(function->address % CORRELATION_GROUPS);
    correlation->current.counts[group]++;
    correlation->current.total++;
    correlation->all.counts[group]++;
    correlation->all.total++;
}

/* For independent samples, the mean of this is `spread`. */
static double difference(const struct correlation_block *one, const struct correlation_block *other)
{
    double sum = 0;
    for (size_t i = 0; i < CORRELATION_GROUPS; i++) {
        double step = one->counts[i] / one->total - other->counts[i] / other->total;
        sum += step * step;
    }
    return sum / (1 / one->total + 1 / other->total);
}

/* The variance of one sample, summed over the groups. */
static double spread(const struct correlation_block *block)
{
    double sum = 0;
    for (size_t i = 0; i < CORRELATION_GROUPS; i++) {
        double share = block->counts[i] / block->total;
        sum += share * (1 - share);
    }
    return sum;
}

static void end_block(struct correlation *correlation)
{
    const struct correlation_block *current = &correlation->current;
    if (correlation->previous.total > 0) {
        double weight = fmin(current->total, correlation->previous.total);
        correlation->differences += weight * difference(current, &correlation->previous);
        correlation->weight += weight;
        correlation->pairs++;
    }
    correlation->previous = *current;
    correlation->current = (struct correlation_block){0};
}

double correlation_end_burst(struct correlation *correlation)
{
    if (correlation->current.total >= SMALLEST_BLOCK)
        end_block(correlation);
    double expected = correlation->pairs > 0 ? spread(&correlation->all) : 0;
    if (expected <= 0)
        return 1;
    /* An estimate from few pairs is itself unsure; this widens it about as Student's t does. */
    double caution = 1 + 3 / correlation->pairs;
    return fmax(caution * correlation->differences / correlation->weight / expected, 1);
}
