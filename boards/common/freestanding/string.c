/* Byte by byte: short and plainly right, which matters more here than speed. */
#include <stdint.h>
#include <string.h>

#include "board.h"

BOARD_REPLACEABLE void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

BOARD_REPLACEABLE void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to <= (uintptr_t)from)
        return memcpy(to, from, size);
    while (size--)
        ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

BOARD_REPLACEABLE void *memset(void *to, int value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)value;
    return to;
}

BOARD_REPLACEABLE int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *a = left, *b = right; size; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

BOARD_REPLACEABLE void *memchr(const void *bytes, int value, size_t size)
{
    for (const unsigned char *byte = bytes; size; size--, byte++)
        if (*byte == (unsigned char)value)
            return (void *)byte;
    return NULL;
}

BOARD_REPLACEABLE size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

BOARD_REPLACEABLE int strncmp(const char *left, const char *right, size_t size)
{
    for (; size; size--, left++, right++)
        if (*left != *right || !*left)
            return (unsigned char)*left - (unsigned char)*right;
    return 0;
}

BOARD_REPLACEABLE int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, SIZE_MAX);
}

BOARD_REPLACEABLE char *strcpy(char *to, const char *from)
{
    return memcpy(to, from, strlen(from) + 1);
}

BOARD_REPLACEABLE char *strchr(const char *text, int character)
{
    return memchr(text, character, strlen(text) + 1);
}
