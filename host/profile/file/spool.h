/*
 * Holds the timed samples and trace events of a live view on the disk, until the user saves them.
 * A failure here costs the times, and never the capture.
 */
#ifndef PROFILE_FILE_SPOOL_H
#define PROFILE_FILE_SPOOL_H

#include "os/process.h"
#include "profile/file/timed_record.h"

/* All zeros is an empty one. */
struct spool {
    struct temporary_file file;
    struct output output;
    struct timed_encoder encoder;
    struct buffer pending; /* Whole records. */
    double origin;         /* The time that is stored as 0. */
    double latest;
    enum status status;
    struct error failure;
};

struct event_consumer spool_consumer(struct spool *spool);
/* Forgets all that has come, and any failure. Times then count from the last event. */
void spool_restart(struct spool *spool);
/* Opens the records so far. It may then take more. */
enum status spool_read(struct spool *spool, struct input *records, struct error *err);
void spool_free(struct spool *spool);

#endif
