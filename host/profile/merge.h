/* Several captures of one firmware as one profile. */
#ifndef PROFILE_MERGE_H
#define PROFILE_MERGE_H

#include "profile/profile.h"

/*
 * Makes a new profile. Samples and ticks are scaled to the highest rate, so that each keeps its
 * worth in time. Profiles that differ in unit or firmware are an error, which uses `names`.
 */
enum status profile_merge(struct profile *const *parts, const char *const *names, size_t count,
                          struct profile **merged, struct error *err);

#endif
