/* Writes the records of emulator/plugin_protocol.h to fwprof. */
#ifndef QEMU_PLUGIN_TRACE_H
#define QEMU_PLUGIN_TRACE_H

#include "emulator/plugin_protocol.h"

#include <stddef.h>

enum {
    TRACE_BUFFER_WORDS = 16384
};

extern uint32_t trace_buffer[TRACE_BUFFER_WORDS];
extern size_t trace_buffered;

bool trace_open(const char *path);
void trace_flush(void);
void trace_data(const void *data, size_t size);
/* Says why, and ends QEMU. */
_Noreturn void trace_give_up(const char *cause);

static inline void trace_word(uint32_t word)
{
    if (trace_buffered == TRACE_BUFFER_WORDS)
        trace_flush();
    trace_buffer[trace_buffered++] = word;
}

static inline void trace_record(enum plugin_record kind, uint32_t value)
{
    trace_word(value << PLUGIN_KIND_BITS | kind);
}

#endif
