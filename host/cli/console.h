/* Standard output and standard error. Messages may hold users' text: it is made safe here. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "base/buffer.h"
#include "profile/profile.h"

/* Writes a result to standard output. Fails if the buffer has. */
enum status console_result(const struct buffer *text, struct error *err);

/* "fwprof: ..." on standard error. */
void console_note(const char *format, ...) PRINTF_LIKE(1, 2);
/* "fwprof: warning: ..." on standard error. */
void console_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void console_profile_warnings(const struct profile *profile);

#endif
