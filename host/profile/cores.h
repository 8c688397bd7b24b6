/* What each core did, by a profile's samples. */
#ifndef PROFILE_CORES_H
#define PROFILE_CORES_H

#include "profile/profile.h"

enum {
    PROFILE_MAX_CORES = UINT8_MAX + 1
};

struct profile_cores {
    unsigned count; /* Of those that have any weight. */
    uint8_t numbers[PROFILE_MAX_CORES];
    /* By number. */
    uint64_t weights[PROFILE_MAX_CORES];
    uint64_t idle_weights[PROFILE_MAX_CORES];
};

void profile_find_cores(const struct profile *profile, struct profile_cores *cores);
unsigned profile_core_count(const struct profile *profile);
/* Of that core's time, from 0 to 1; negative where it is unknown. */
double profile_core_idle_share(const struct profile *profile, const struct profile_cores *cores,
                               uint8_t core);
/* Fails where cores run different firmware, saying that `what` needs one of them. */
enum status profile_need_one_firmware(const struct profile *profile, const char *what,
                                      struct error *err);

#endif
