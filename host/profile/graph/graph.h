/* The part of a summary that is about callers and callees. */
#ifndef PROFILE_GRAPH_GRAPH_H
#define PROFILE_GRAPH_GRAPH_H

#include "profile/summary.h"

/* From the finished tree and the counted calls: edges, cycles and totals. False without memory. */
bool graph_build(struct summary *summary, const struct tree *tree);

#endif
