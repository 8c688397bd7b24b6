/* GDB's backtraces, as a script that halts the target and runs `bt` collects them. */
#ifndef IMPORT_BACKTRACES_BACKTRACES_H
#define IMPORT_BACKTRACES_BACKTRACES_H

#include "import/importer.h"

struct backtraces;

/* Whether the line is frame #0. */
bool backtraces_start_at(const char *line);

enum status backtraces_create(struct sink *sink, struct backtraces **reader, struct error *err);
/* Takes any line of GDB's output. A backtrace becomes a sample when the next one starts. */
enum status backtraces_add_line(struct backtraces *reader, const char *line, struct error *err);
/* Sends the last one, and the warnings. */
enum status backtraces_finish(struct backtraces *reader, struct error *err);
void backtraces_free(struct backtraces *reader);

#endif
