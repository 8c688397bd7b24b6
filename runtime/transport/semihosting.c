#include "../core/sampler.h"

#ifdef FWPROF_PORT_SEMIHOSTING

#define MODE_WRITE_BINARY 5

/* Plus 1. The file stays open, so that a second start adds to it. */
static uintptr_t handle;
/* `fwprof run` finds these bytes and replaces them, so they must not be merged with a literal. */
static const char file_name[] = FWPROF_WIRE_FILE;

FWPROF_SMALL static void write_file(const void *data, size_t size)
{
    uintptr_t arguments[3];
    arguments[0] = handle - 1;
    arguments[1] = (uintptr_t)data;
    arguments[2] = size;
    /* What a failed write loses, the host sees as a gap. */
    fwprof_port_semihost(FWPROF_SEMIHOSTING_WRITE, arguments);
}

FWPROF_SMALL static enum fwprof_status open_file(uint32_t *memory, size_t words)
{
    if (!handle) {
        uintptr_t arguments[3];
        arguments[0] = (uintptr_t)file_name;
        arguments[1] = MODE_WRITE_BINARY;
        arguments[2] = sizeof file_name - 1;
        handle = (uintptr_t)fwprof_port_semihost(FWPROF_SEMIHOSTING_OPEN, arguments) + 1;
    }
    return handle ? fwprof_blocking_open(memory, words, write_file) : FWPROF_ERROR_TRANSPORT;
}

const struct fwprof_transport fwprof_semihosting = {open_file, NULL, fwprof_blocking_drain,
                                                    fwprof_blocking_flush};

#endif
