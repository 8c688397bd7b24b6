/* Two profiles side by side, with functions matched by name across builds. */
#ifndef PROFILE_DIFF_COMPARE_H
#define PROFILE_DIFF_COMPARE_H

#include "profile/summary.h"

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDE_COUNT,
};

/* Costs are in the comparison's unit. */
struct change {
    double cost[SIDE_COUNT];
    double share[SIDE_COUNT]; /* Of each side's whole, sleep included; 0 to 1. */
    double noise;             /* A difference in cost that chance alone could make. */
};

struct compared_row {
    uint32_t rows[SIDE_COUNT]; /* In each side's summary, or MAP_NONE. */
    const struct row *row;     /* The new one, or else the old. */
    struct change self;
    struct change total; /* The same as `self` unless `has_totals`. */
};

struct comparison {
    struct summary summaries[SIDE_COUNT];
    const char
        *unit; /* "instructions" or "seconds"; "samples" or "ticks" where rates are unknown. */
    bool in_seconds;
    bool has_totals;                  /* Both sides measured them. */
    struct change whole;              /* Sleep is left out. */
    VECTOR(struct compared_row) rows; /* The greatest change in self cost first. */
};

/* The profiles must outlive the comparison. Free it after a failure too. */
enum status comparison_build(struct comparison *comparison, const struct profile *old_profile,
                             const struct profile *new_profile, struct summary_options options,
                             struct error *err);
void comparison_free(struct comparison *comparison);

double change_amount(const struct change *change);
/* Infinite where there was no old cost. */
double change_percent(const struct change *change);
bool change_is_significant(const struct change *change);

#endif
