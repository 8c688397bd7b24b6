#include "base/buffer.h"

#include "base/vector.h"

#include <stdio.h>
#include <string.h>

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){.big_endian = buffer->big_endian};
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = 0;
    }
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    if (size >= buffer->size) {
        buffer_truncate(buffer, 0);
    } else if (size > 0) {
        memmove(buffer->data, buffer->data + size, buffer->size - size);
        buffer_truncate(buffer, buffer->size - size);
    }
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? (const char *)buffer->data : "";
}

enum status buffer_status(const struct buffer *buffer, struct error *err)
{
    return buffer->failed ? error_no_memory(err) : STATUS_OK;
}

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
    if (buffer->failed || size >= SIZE_MAX - buffer->size ||
        !vector_grow(&buffer->data, &buffer->capacity, buffer->size + size + 1, 1)) {
        buffer->failed = true;
        return NULL;
    }
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return buffer->data + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    uint8_t *space = buffer_extend(buffer, size);
    if (space && size)
        memcpy(space, data, size);
}

void buffer_repeat(struct buffer *buffer, uint8_t byte, size_t count)
{
    uint8_t *space = buffer_extend(buffer, count);
    if (space)
        memset(space, byte, count);
}

void buffer_string(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    char short_text[128];
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(short_text, sizeof short_text, format, copy);
    va_end(copy);

    if (length < 0) {
        buffer->failed = true;
    } else if ((size_t)length < sizeof short_text) {
        buffer_append(buffer, short_text, (size_t)length);
    } else {
        char *space = (char *)buffer_extend(buffer, (size_t)length);
        if (space)
            vsnprintf(space, (size_t)length + 1, format, arguments);
    }
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_u8(struct buffer *buffer, uint8_t value)
{
    buffer_append(buffer, &value, 1);
}

void bytes_store(uint8_t *to, uint64_t value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        to[big_endian ? size - 1 - i : i] = (uint8_t)(value >> (8 * i));
}

void buffer_uint(struct buffer *buffer, uint64_t value, size_t size)
{
    uint8_t *space = buffer_extend(buffer, size);
    if (space)
        bytes_store(space, value, size, buffer->big_endian);
}

void buffer_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    buffer_append(buffer, bytes, size);
}
