/* Output to the console. printf has the flags - and 0, a width, and d i u x X p c s %; no floats.
 */
#ifndef BOARD_STDIO_H
#define BOARD_STDIO_H

#include <stdarg.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

int putchar(int character);
int puts(const char *text);
int printf(const char *format, ...);
int vprintf(const char *format, va_list arguments);
int snprintf(char *text, size_t size, const char *format, ...);
int vsnprintf(char *text, size_t size, const char *format, va_list arguments);

#ifdef __cplusplus
}
#endif

#endif
