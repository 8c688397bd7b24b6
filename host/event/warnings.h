/* What the user must know to trust a capture: at most one sentence for each code. */
#ifndef EVENT_WARNINGS_H
#define EVENT_WARNINGS_H

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>

/* The codes that the gate acts on, of those that the emulator gives. */
#define WARNING_SLEEP_NOT_TIMED "sleep-not-timed"
#define WARNING_HOST_BUSY "busy-host"
#define WARNING_SHARED_CLOCK "shared-clock"

struct warning {
    const char *code; /* Stable, in lower case with hyphens. Borrowed. */
    char *text;       /* The cause and the remedy, in the manner of an error. */
};

/* A vector. All zeros is an empty one. */
struct warnings {
    struct warning *items;
    size_t count;
    size_t capacity;
};

void warnings_free(struct warnings *warnings);
/* Adds a warning, or replaces the one with that code. */
enum status warnings_set(struct warnings *warnings, struct error *err, const char *code,
                         const char *format, va_list arguments) PRINTF_LIKE(4, 0);
void warnings_remove(struct warnings *warnings, const char *code);
/* The warning with that code, or null. */
struct warning *warnings_find(const struct warnings *warnings, const char *code);

#endif
