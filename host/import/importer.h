/* A way to read a file that was saved earlier, or that another tool wrote, into events. */
#ifndef IMPORT_IMPORTER_H
#define IMPORT_IMPORTER_H

#include "event/sink.h"
#include "os/file.h"

/* Everything is borrowed. The sink has the ELF's CPU, byte order and address size already. */
struct import {
    struct input *input; /* At its start. It may be a slow pipe, and of any length. */
    struct sink *sink;
    uint64_t dump;       /* Which of several dumps in a log to take, from 1; 0 for the last. */
    const char *columns; /* What the numbers of a list are, as in "time,pc"; null to work it out. */
    bool guessed;        /* Neither the user nor a signature has named the format. */
    double rate;         /* Samples a second, as the user gave it; or 0. */
    double cpu_hz;       /* The same for the clock that SWO's timestamps count. */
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

/* For so many seconds a slow input is gathered, before its form is judged. */
#define IMPORTER_PATIENCE 0.5

struct importer {
    const char *name; /* For --format, and the capture's method unless `read` sets another. */
    /* Judges the first IMPORTER_PROBE_SIZE bytes, or what there is of a short or slow input. */
    enum likelihood (*probe)(const uint8_t *data, size_t size);
    /*
     * Sends the whole input to the sink, in memory that does not grow with the input's length.
     * It looks up no names. An error names the input. STATUS_END means that the input, which was
     * `guessed`, is of some other format.
     */
    enum status (*read)(struct import *import, struct error *err);
};

/* Fails if the user has asked for a dump that the input lacks, and warns if they chose none. */
enum status import_choose_dump(struct import *import, uint64_t dumps, uint64_t taken,
                               struct error *err);

bool import_in_one_function(const struct image *image, uint64_t one, uint64_t other);

#endif
