/* The profiler's own share of the target's time. */
#ifndef PROFILE_DIAGNOSIS_OVERHEAD_H
#define PROFILE_DIAGNOSIS_OVERHEAD_H

#include "profile/profile.h"

/*
 * From 0 to 1, or negative where it was not measured. It is the time that no sample could see, plus
 * the samples in the runtime's functions and in what they call. Once the profile has a selection,
 * its `unseen_overhead` must hold the whole.
 */
double profile_overhead(const struct profile *profile);
/* Where a coarse timer could not measure it, the most that it can be; else negative. */
double profile_overhead_bound(const struct profile *profile);

/* Whether a function of that name is the runtime's. */
bool overhead_is_runtime(const char *name);

/* Warns where that is high, and says what would lower it. */
enum status profile_warn_of_overhead(struct profile *profile, struct error *err);

#endif
