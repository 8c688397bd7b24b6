/* A way to read a file that was saved earlier, or that another tool wrote, into events. */
#ifndef IMPORT_IMPORTER_H
#define IMPORT_IMPORTER_H

#include "event/sink.h"
#include "os/file.h"

/* Everything is borrowed. The sink has the ELF's CPU, byte order and address size already. */
struct import {
    struct input *input; /* At its start. It may be a pipe, and of any length. */
    struct sink *sink;
    uint64_t
        dump; /* Which of several dumps in a log to take, from 1; 0 where the user did not say. */

    /* May be null; call it through import_poll. */
    enum status (*poll)(void *context, struct error *err);
    void *context;
};

enum likelihood {
    LIKELIHOOD_NONE,
    LIKELIHOOD_POSSIBLE, /* Nothing speaks against it: the signature may come later. */
    LIKELIHOOD_LIKELY,   /* The format has no signature, and the content fits. */
    LIKELIHOOD_CERTAIN,  /* The signature is there. */
};

enum {
    IMPORTER_PROBE_SIZE = 64 * 1024
};

struct importer {
    const char *name; /* For --format, and the capture's method unless `read` sets another. */
    /* Judges the first IMPORTER_PROBE_SIZE bytes, or all of a shorter input. */
    enum likelihood (*probe)(const uint8_t *data, size_t size);
    /*
     * Sends the whole input to the sink, in memory that does not grow with the input's length.
     * It looks up no names. An error names the input. STATUS_END counts as success.
     */
    enum status (*read)(struct import *import, struct error *err);
};

/*
 * Shows progress and saves what there is; a reader of long inputs calls it after each block. It
 * gives STATUS_END when the user has asked to stop.
 */
static inline enum status import_poll(struct import *import, struct error *err)
{
    return import->poll ? import->poll(import->context, err) : STATUS_OK;
}

#endif
