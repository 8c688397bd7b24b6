/* A live capture over any link, for `record` and `top`. */
#ifndef CLI_RECORDING_H
#define CLI_RECORDING_H

#include "capture/samplers/sampler.h"
#include "cli/connecting.h"

/* Beside `debugger_options`: the wires, --method, --stacks, --rate and the like. */
extern const struct option recording_options[];
/* What those options say. */
struct sampling_settings recording_sampling(const struct arguments *arguments);
/* Refuses those that do not go together, or not with that link. */
enum status recording_check_options(const struct arguments *arguments, const struct link_kind *kind,
                                    struct error *err);

/*
 * Runs a whole live capture, over whatever link and by whatever method both option lists give, and
 * leaves the target as it was. It speaks only through the capture's observer. A capturing_method.
 */
enum status recording_run(struct capture *capture, const struct arguments *arguments,
                          struct error *err);

#endif
