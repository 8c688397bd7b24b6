/* A way to read a file that was saved earlier, or that another tool wrote, into a profile. */
#ifndef IMPORT_IMPORTER_H
#define IMPORT_IMPORTER_H

#include "os/file.h"
#include "profile/profile.h"

struct image;

/* What the user said about the input. Each is 0 where nothing was said. */
struct import_options {
    bool force;    /* Go on though the firmware is not the ELF's. */
    double rate;   /* Samples a second. It replaces the profile's rate once the reading is done. */
    uint64_t dump; /* Which of several dumps in a log to take, from 1. */
};

/* Everything is borrowed. The profile has the ELF's CPU, byte order and address size already. */
struct import {
    struct input *input; /* At its start. It may be a pipe, and of any length. */
    struct image *image;
    struct profile *profile;
    struct import_options options;

    /* The functions may be null; call them through import_poll and import_log. */
    void *context;
    enum status (*poll)(void *context, struct error *err);
    void (*log)(void *context, const uint8_t *data, size_t size);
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
    const char *name; /* For --format, and the profile's method unless `read` sets another. */
    /* Judges the first IMPORTER_PROBE_SIZE bytes, or all of a shorter input. */
    enum likelihood (*probe)(const uint8_t *data, size_t size);
    /*
     * Adds the whole input to the profile, in memory that does not grow with the input's length.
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

/* Passes on the firmware's own output. */
static inline void import_log(struct import *import, const uint8_t *data, size_t size)
{
    if (import->log)
        import->log(import->context, data, size);
}

#endif
