/* Members of JSON objects. Each puts a comma first, unless it follows an opening bracket. */
#ifndef VIEW_JSON_H
#define VIEW_JSON_H

#include "base/buffer.h"

/* Starts a member whose value the caller appends; with a null key, an element on a new line. */
void json_key(struct buffer *out, const char *key);
/* A null text, or a value that is not `known`, is written as null. */
void json_text(struct buffer *out, const char *key, const char *text);
void json_count(struct buffer *out, const char *key, uint64_t value, bool known);
void json_real(struct buffer *out, const char *key, double value, bool known);
void json_flag(struct buffer *out, const char *key, bool value);
/* Starts a member or element that is an object or an array, by its opening bracket. */
void json_open(struct buffer *out, const char *key, char bracket);

#endif
