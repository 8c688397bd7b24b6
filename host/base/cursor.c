#include "base/cursor.h"

#include <string.h>

struct cursor cursor_over(const void *data, size_t size, bool big_endian)
{
    return (struct cursor){
        .data = data ? data : (const void *)"", .left = size, .big_endian = big_endian};
}

const uint8_t *cursor_take(struct cursor *cursor, size_t size)
{
    if (cursor->failed || size > cursor->left) {
        cursor->failed = true;
        cursor->left = 0;
        return NULL;
    }
    const uint8_t *start = cursor->data;
    cursor->data += size;
    cursor->left -= size;
    return start;
}

uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    return bytes ? bytes_load(bytes, size, cursor->big_endian) : 0;
}

uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, 1);
}

uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, 2);
}

uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_u8(cursor);
        if (cursor->failed || (shift == 63 && byte > 1))
            break;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    cursor->left = 0;
    return 0;
}

const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *end = cursor->left ? memchr(cursor->data, 0, cursor->left) : NULL;
    const uint8_t *start = cursor_take(cursor, end ? (size_t)(end - cursor->data) + 1 : SIZE_MAX);
    return start ? (const char *)start : "";
}
