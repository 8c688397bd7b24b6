/* A growing run of bytes or text. All zeros is an empty, little-endian one. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* When memory runs out, `failed` is set and later writes do nothing: check once, at the end. */
struct buffer {
    uint8_t *data; /* Followed by a zero byte that `size` leaves out. */
    size_t size;
    size_t capacity;
    bool big_endian;
    bool failed;
};

void buffer_free(struct buffer *buffer);
/* Shortens the content to `size` bytes. Keeps the memory, and `failed`. */
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_drop_front(struct buffer *buffer, size_t size);
/* The content as a C string, never null. Valid until the next write. */
const char *buffer_text(const struct buffer *buffer);
/* STATUS_OK, or the out-of-memory error if any write failed. */
enum status buffer_status(const struct buffer *buffer, struct error *err);

/* Adds `size` bytes for the caller to fill. Null on failure. */
uint8_t *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_repeat(struct buffer *buffer, uint8_t byte, size_t count);
void buffer_string(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

void buffer_u8(struct buffer *buffer, uint8_t value);
/* An integer of 1 to 8 bytes, in the buffer's byte order. */
void buffer_uint(struct buffer *buffer, uint64_t value, size_t size);
/* Unsigned LEB128, as in protobuf and DWARF. */
void buffer_varint(struct buffer *buffer, uint64_t value);

/* Stores an integer of 1 to 8 bytes in plain memory. */
void bytes_store(uint8_t *to, uint64_t value, size_t size, bool big_endian);

#endif
