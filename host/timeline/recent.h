/* What a growing profile has gained in the last few seconds. */
#ifndef TIMELINE_RECENT_H
#define TIMELINE_RECENT_H

#include "profile/summary.h"

enum {
    RECENT_SECONDS = 3,
    RECENT_SNAPSHOTS = 6,
};

/* All zeros is one from the start of the profile. */
struct recent {
    /* A ring of the samples' weights at earlier moments. */
    VECTOR(uint64_t) snapshots[RECENT_SNAPSHOTS];
    size_t oldest;
    double noted_at;
};

/* Call it several times a second, with a steady clock. */
enum status recent_note(struct recent *recent, const struct profile *profile, double now,
                        struct error *err);
/* Adds each row's recent weight to its entry of `weights`, and gives the sum. */
uint64_t recent_weigh_rows(const struct recent *recent, const struct summary *summary,
                           uint64_t *weights);
/* Also starts it anew, as is needed after profile_reset. */
void recent_free(struct recent *recent);

#endif
