/* Showing users' text without letting it act. For reading text files, see os/lines.h. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"

/* U+FFFD, which stands for a broken character. */
#define TEXT_REPLACEMENT "\xef\xbf\xbd"

/* Appends the text with control characters and bad bytes spelt out, as in \x1b. */
void text_append_safe(struct buffer *out, const char *text);
/* The terminal columns that text_append_safe's result takes. */
size_t text_width(const char *text);
/* The same in at most `width` columns, with "..." in place of the middle. Gives the columns used.
 */
size_t text_append_fitted(struct buffer *out, const char *text, size_t width);
/*
 * The same, broken at spaces into lines of `width` columns, with a final line end. The output
 * stands at column `start`, and later lines start at `indent`.
 */
void text_append_wrapped(struct buffer *out, const char *text, size_t start, size_t indent,
                         size_t width);

/* Appends a JSON string, or null for a null pointer. It is safe inside an HTML script element. */
void text_append_json(struct buffer *out, const char *text);

/* Short results by value, for use as printf arguments: `text_count(n).text`. */
struct short_text {
    char text[40];
};
/* 1,234,567 */
struct short_text text_count(uint64_t count);
/* Three digits and a unit: 1.20 s, 340 ms, 12.5 us. */
struct short_text text_seconds(double seconds);
/* A point in time, to the microsecond, as --from takes it: 12.003417 s. */
struct short_text text_moment(double seconds);

/* The whole text as a number, in decimal or with 0x. */
bool text_to_uint(const char *text, uint64_t *value);
/* The whole text as a time, zero or more: seconds, or a number with ns, us, ms, s, min or h. */
bool text_to_seconds(const char *text, double *seconds);
/* The edits that turn one text into the other, ignoring case and all past 255 bytes. */
size_t text_distance(const char *one, const char *other);
/* The greatest distance at which a word is taken for a slip of another. */
#define TEXT_LARGEST_TYPO 2

#endif
