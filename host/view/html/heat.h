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
};

/* False without memory; free the lines either way. */
bool heat_build(struct heat *heat, struct summary *summary);

#endif
