/*
 * Several captures of one firmware as one profile, holding only one of them at a time. Samples and
 * ticks are scaled to the highest rate, so that each keeps its worth in time. Captures of one core
 * follow one another; those of different cores lie side by side, and may differ in firmware.
 */
#ifndef PROFILE_MERGE_H
#define PROFILE_MERGE_H

#include "profile/profile.h"

struct merger;

/* Free it after a failure too. */
enum status merger_create(struct merger **merger, struct error *err);
/* One that differs in unit, or in a core's firmware, is an error. `name` must outlive the merger.
 */
enum status merger_add(struct merger *merger, const struct profile *part, const char *name,
                       struct error *err);
/* Hands over the sum. Nothing can be added after it. */
enum status merger_finish(struct merger *merger, struct profile **merged, struct error *err);
void merger_free(struct merger *merger);

#endif
