/*
 * Long runs of numbers, as one JSON string that web/packed.js reads. A number is digits of five
 * bits, the lowest first, each as a letter of Base64 with 32 added where another follows.
 */
#ifndef VIEW_HTML_PACKED_H
#define VIEW_HTML_PACKED_H

#include "base/buffer.h"

void packed_add(struct buffer *numbers, uint64_t value);
/* The sign goes in the lowest bit. */
void packed_add_signed(struct buffer *numbers, int64_t value);
/* Appends them as a member, and frees them. */
void packed_finish(struct buffer *out, const char *key, struct buffer *numbers);
/* The page counts time in whole nanoseconds. */
uint64_t packed_time(double seconds);

#endif
