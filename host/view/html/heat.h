/* The cost of each source line, in each row of a summary by function. */
#ifndef VIEW_HTML_HEAT_H
#define VIEW_HTML_HEAT_H

#include "profile/summary.h"

struct heat_line {
    uint32_t row;
    bool inlined; /* Into the row's function. Its cost is in the line that calls it too. */
    struct source_line source;
    uint64_t self;
    uint64_t total; /* With callees, counting recursion once. */
};

struct heat {
    VECTOR(struct heat_line) lines;
    struct map files; /* Numbers them, to fit in a key of `index`. */
    struct map index;
};

/* A line to which an address is charged. */
struct heat_charge {
    uint32_t line; /* An index into `lines`. */
    bool is_own;   /* A sample at the address counts in the line's `self` too. */
};

struct heat_charges {
    VECTOR(struct heat_charge) list;
};

/* False without memory; free it either way. */
bool heat_build(struct heat *heat, struct summary *summary);
void heat_free(struct heat *heat);
/* Replaces the list with the lines of an address. False without memory. */
bool heat_charges_at(struct heat *heat, struct summary *summary, uint64_t address,
                     struct heat_charges *charges);

#endif
