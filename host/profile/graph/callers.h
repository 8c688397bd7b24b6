/*
 * A handler's stack hangs below the code that it interrupted, but that code did not call it. Totals
 * and call graphs go by callers, and only the trees by parents.
 */
#ifndef PROFILE_GRAPH_CALLERS_H
#define PROFILE_GRAPH_CALLERS_H

#include "profile/profile.h"

/*
 * Gives an array to free, or null without memory. For each frame it has the parent, or STACK_ROOT
 * for the first frame of a handler.
 */
uint32_t *profile_callers(const struct profile *profile);

#endif
