/* The strongly connected components of a call graph: its cycles, and the functions in none. */
#ifndef PROFILE_GRAPH_COMPONENTS_H
#define PROFILE_GRAPH_COMPONENTS_H

#include "profile/summary.h"

struct components {
    VECTOR(uint32_t) first_edge; /* For each row and one more, where its edges start. */
    VECTOR(uint32_t) of_row;
    VECTOR(uint32_t) rows; /* By component, and a component after all that it calls. */
    uint32_t count;
};

/* The summary's edges must be sorted by caller. False without memory; free it either way. */
bool components_find(struct components *components, const struct summary *summary);
void components_free(struct components *components);

#endif
