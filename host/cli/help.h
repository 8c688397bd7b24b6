/* The commands' descriptions, for people and for shells. Each appends to `out`. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "base/buffer.h"
#include "cli/command.h"

/* What fwprof itself is, in the form of a command. */
extern const struct command help_overview;

/* The text of --help. */
void help_text(struct buffer *out, const struct command *command);
/* "-o, --output FILE" */
void help_option_title(struct buffer *out, const struct option *option);
/* The option's sentences, and its choices. */
void help_option_text(struct buffer *out, const struct option *option);

#endif
