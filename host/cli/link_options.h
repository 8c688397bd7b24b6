/* The LINK options, for every command that reaches a live target. */
#ifndef CLI_LINK_OPTIONS_H
#define CLI_LINK_OPTIONS_H

#include "capture/capture.h"
#include "cli/command.h"
#include "target/target.h"

/* --gdb, --openocd, --dap and theirs. */
extern const struct option debugger_options[];
/* For commands that also sample: --serial, --tcp, --method, --stacks, --rate and the like. */
extern const struct option recording_options[];

/*
 * Connects through the debugger that `debugger_options` name, and checks that the target runs the
 * image; with --force a mismatch is only a warning. On success, end with target_close.
 */
enum status link_options_open_target(const struct arguments *arguments, struct image *image,
                                     struct target *target, struct error *err);

/*
 * Runs a whole live capture, over whatever link and by whatever method both option lists give, and
 * leaves the target as it was. It speaks only through the capture's observer. A capturing_method.
 */
enum status link_options_record(struct capture *capture, const struct arguments *arguments,
                                struct error *err);

#endif
