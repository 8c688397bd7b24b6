/* The share of the time that each task or function took, step by step. */
#ifndef TIMELINE_LOAD_H
#define TIMELINE_LOAD_H

#include "profile/summary.h"
#include "timeline/names.h"

struct load_cell {
    uint32_t slice;
    uint32_t row;
    double share; /* Of the slice, from 0 to 1. */
};

struct load_row {
    const char *name;
    double share; /* Of the whole. */
};

struct load_mark {
    uint32_t slice;
    uint32_t label; /* 0 for a flight recorder's trigger. */
};

/* Texts live as long as both this and the profile. */
struct load {
    struct time_range range;
    double step;
    size_t slices;    /* The last may be shorter than a step, or a little longer. */
    bool from_events; /* And not from samples. */
    VECTOR(struct load_row) rows;
    VECTOR(struct load_cell) cells; /* By slice, then by row. A slice with no data has none. */
    VECTOR(struct load_mark) marks; /* Once for each slice and label. */

    struct summary summary;
    struct timeline_names names;
};

/* A round step, such as 20 ms, that cuts the profile's range into at most that many slices. */
double load_round_step(const struct profile *profile, size_t slices);
/* By function, task or core. Too small a step is wrong usage. Free it after a failure too. */
enum status load_measure(struct load *load, const struct profile *profile, enum grouping by,
                         double step, struct error *err);
void load_free(struct load *load);

#endif
