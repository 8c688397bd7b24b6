#include "trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
#define OPEN_FLAGS (O_BINARY | O_NOINHERIT)
#else
#define OPEN_FLAGS O_CLOEXEC
#endif

uint32_t trace_buffer[TRACE_BUFFER_WORDS];
size_t trace_buffered;

static int trace_file = -1;

bool trace_open(const char *path)
{
    trace_file = open(path, O_WRONLY | OPEN_FLAGS);
    return trace_file >= 0;
}

void trace_give_up(const char *cause)
{
    fprintf(stderr, "fwprof's plugin: %s\n", cause);
    _Exit(EXIT_FAILURE);
}

void trace_flush(void)
{
    const char *rest = (const char *)trace_buffer;
    for (size_t left = trace_buffered * sizeof *trace_buffer; left > 0;) {
        ssize_t written = write(trace_file, rest, (unsigned)left);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            trace_give_up("fwprof no longer takes the trace");
        rest += written;
        left -= (size_t)written;
    }
    trace_buffered = 0;
}

void trace_data(const void *data, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, (const char *)data + done,
               size - done < sizeof word ? size - done : sizeof word);
        trace_word(word);
    }
}
