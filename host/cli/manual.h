/* Man pages and shell completions, made from the same descriptions as --help. */
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

#include "base/buffer.h"
#include "cli/command.h"

/* The page of a command, or of help_overview, in roff. */
void manual_page(struct buffer *out, const struct command *command);

void completion_bash(struct buffer *out);
void completion_zsh(struct buffer *out);
void completion_fish(struct buffer *out);

#endif
