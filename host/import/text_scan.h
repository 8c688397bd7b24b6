/* What the readers of text dumps share. */
#ifndef IMPORT_TEXT_SCAN_H
#define IMPORT_TEXT_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where `word`, which is in lower case, first occurs in any case; or null. */
const char *scan_find(const char *text, const char *word);
const char *scan_skip_spaces(const char *text);
/* Steps over up to `most` hexadecimal digits, at most 16, and gives how many there were. */
size_t scan_hexadecimal(const char **text, size_t most, uint64_t *value);
/* Steps over "0x", if it is there. */
bool scan_prefix(const char **text);
/* Whether any line of the bytes, however they were saved, passes the test. */
bool scan_any_line(const uint8_t *data, size_t size, bool (*test)(const char *line));

#endif
