/*
 * Narrowing a profile in place. What is left out keeps its entry, with a weight or count of 0. The
 * rate and the duration stay, so each sample is worth the same time as before.
 */
#ifndef PROFILE_FILTER_H
#define PROFILE_FILTER_H

#include "profile/profile.h"

/* Keeps the samples whose PC, and the calls whose callee, is at least `start` and below `end`. */
void profile_keep_range(struct profile *profile, uint64_t start, uint64_t end);
/* Keeps what the tasks of that name ran, outside interrupts. Calls know no task, and all go. */
void profile_keep_task(struct profile *profile, const char *name);
/*
 * Keeps what the core did, as if it had been captured alone: the profile's firmware and addresses
 * become that core's. Calls know no core, so they go where another core may have made them.
 */
enum status profile_keep_core(struct profile *profile, uint8_t core, struct error *err);

#endif
