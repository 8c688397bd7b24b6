/* Memory that a debugger saved as text: Intel HEX, S-records, or an address and values a line. */
#ifndef IMPORT_MEMORY_TEXT_H
#define IMPORT_MEMORY_TEXT_H

#include "os/lines.h"

/* Whether the line is a record of Intel HEX or an S-record, with the right checksum. */
bool memory_text_is_record(const char *line);

/* Set `lines.input`, zero the rest, and free `lines` at the end. */
struct memory_text {
    struct lines lines;
    const char *held; /* The line that ended the last run, and starts the next. */
};

/*
 * Puts the next run of consecutive addresses in `memory`, in its byte order. Lines of any other
 * kind are skipped. The run was the last if `held` is then null.
 */
enum status memory_text_next_run(struct memory_text *text, size_t limit, struct buffer *memory,
                                 struct error *err);

#endif
