/* Who masked interrupts, how much, and for how long at most. */
#ifndef PROFILE_DIAGNOSIS_MASKING_H
#define PROFILE_DIAGNOSIS_MASKING_H

#include "profile/profile.h"

struct masker {
    const char *function; /* The one that unmasked; null where none did, or it is unknown. */
    const char *caller;   /* Its caller; null without stacks. */
    enum late_cause cause;
    uint64_t weight;
    /* The longest that a sample was held up, in seconds; 0 where the source could not tell. */
    double longest;
};

/* A vector, the heaviest first. Its texts are the profile's. */
struct maskers {
    struct masker *items;
    size_t count;
    size_t capacity;
};

/* Who held a late sample up; its `weight` and `longest` are 0. */
struct masker masker_of(const struct profile *profile, const struct sample *sample);
/* False when memory runs out. Free it with vector_free, after a failure too. */
bool maskers_find(struct maskers *maskers, const struct profile *profile);
/* "exit_critical from send", or what else holds samples up. */
void masker_describe(const struct masker *masker, struct error *text);
/* The cause and the remedy, for a warning. There is at least one masker. */
void maskers_explain(const struct maskers *maskers, uint64_t total, struct error *text);

#endif
