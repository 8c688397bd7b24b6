/* Amounts by name. */
#ifndef TIMELINE_TALLY_H
#define TIMELINE_TALLY_H

#include "base/strings.h"

struct tally_entry {
    const char *name;
    double amount;
    uint32_t detail; /* What the caller gave with the first amount. */
};

/* All zeros is an empty one. */
struct tally {
    VECTOR(struct tally_entry) entries;
    double sum;
    struct strings names;
};

/* Copies the name. False if it is null, or memory runs out. */
bool tally_add(struct tally *tally, const char *name, double amount, uint32_t detail);
/* The largest first. Nothing may be added after it. */
void tally_sort(struct tally *tally);
void tally_free(struct tally *tally);

#endif
