/* Bounds-checked reading of bytes that someone else owns. */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A read past the end sets `failed`, and it and all later reads give zero: check once. */
struct cursor {
    const uint8_t *data; /* The next byte. */
    size_t left;
    bool big_endian;
    bool failed;
};

struct cursor cursor_over(const void *data, size_t size, bool big_endian);
/* Steps over `size` bytes, and gives their start. Null on failure. */
const uint8_t *cursor_take(struct cursor *cursor, size_t size);
uint8_t cursor_u8(struct cursor *cursor);
uint16_t cursor_u16(struct cursor *cursor);
uint32_t cursor_u32(struct cursor *cursor);
/* An integer of 1 to 8 bytes. */
uint64_t cursor_uint(struct cursor *cursor, size_t size);
/* Unsigned LEB128 of at most 64 bits. */
uint64_t cursor_varint(struct cursor *cursor);
/* Text that ends in a zero byte. Empty on failure. */
const char *cursor_string(struct cursor *cursor);

/* Loads an integer of 1 to 8 bytes from plain memory. */
static inline uint64_t bytes_load(const uint8_t *from, size_t size, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)from[big_endian ? size - 1 - i : i] << (8 * i);
    return value;
}

#endif
