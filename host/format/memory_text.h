/* Memory that a debugger saved as text: Intel HEX, S-records, or an address and values a line. */
#ifndef FORMAT_MEMORY_TEXT_H
#define FORMAT_MEMORY_TEXT_H

#include "base/file.h"

/* Whether the line is a record of Intel HEX or an S-record, with the right checksum. */
bool memory_text_is_record(const char *line);

/*
 * Appends the bytes from the first address on, in the byte order of `memory`. Lines of any other
 * kind are skipped. A gap ends a run of memory, and the next is appended right after it.
 */
enum status memory_text_read(struct input *input, size_t limit, struct buffer *memory,
                             struct error *err);

#endif
