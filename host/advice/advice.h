/* What to change: the well-known reasons for slow firmware, as far as a profile shows them. */
#ifndef ADVICE_ADVICE_H
#define ADVICE_ADVICE_H

#include "profile/profile.h"

/* All its texts but the last live as long as the profile. */
struct finding {
    const char *code;  /* Stable, in lower case with hyphens. */
    const char *title; /* A few words, with a capital. */
    double share;      /* Of the profile's weight, from 0 to 1. */
    /* The user's code that causes it. Null and 0 where unknown, as without stacks. */
    const char *function;
    const char *file;
    uint32_t line;
    size_t other_functions; /* The share covers that many lighter ones too. */
    char *text;             /* The cause and the remedy, in whole sentences. */
};

/* A vector, the largest share first. All zeros is an empty one. */
struct findings {
    struct finding *items;
    size_t count;
    size_t capacity;
};

/* Needs no ELF, and takes time in proportion to the profile. Free them after a failure too. */
enum status advice_find(struct findings *findings, const struct profile *profile,
                        struct error *err);
void findings_free(struct findings *findings);

#endif
