/* Finds the functions that a user means by a name. */
#ifndef VIEW_FUNCTION_SEARCH_H
#define VIEW_FUNCTION_SEARCH_H

#include "profile/profile.h"

/*
 * Whether `wanted` names the function. It may leave out parameters, template arguments and outer
 * namespaces, and may start with "FILE:" to choose among static functions. `exactly` allows only
 * the last of these. A function's name also covers its async body, and code that it shares.
 */
bool function_search_matches(const char *wanted, const char *name, const char *file, bool exactly);
/* Appends to the message the profile's names that are most like `wanted`. */
void function_search_suggest(const struct profile *profile, const char *wanted, struct error *err);

#endif
