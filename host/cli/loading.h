/* What the commands that read capture files have in common. */
#ifndef CLI_LOADING_H
#define CLI_LOADING_H

#include "cli/command.h"
#include "profile/profile.h"

#define DEFAULT_PROFILE "profile.fwprof"

extern const struct option filter_options[]; /* --range, --task, --core */
extern const struct option core_options[];   /* --core alone */
extern const struct option time_options[];   /* --from, --to */

/*
 * Reads and merges the files, or DEFAULT_PROFILE if there are none, applies any of
 * `time_options` and `filter_options`, and adds the warnings that the data itself calls for. A
 * filter that leaves nothing is an error that says so.
 */
enum status loading_read(const struct arguments *arguments, const char *const *paths, size_t count,
                         struct profile **profile, struct error *err);

#endif
