/*
 * What every source of events runs inside: the sink, the growing profile, the limits, and the
 * capture file. The caller opens and closes it; a method calls capture_begin, then capture_run.
 */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "event/sink.h"
#include "event/source.h"

struct capture;
struct profile;

/* Whoever watches a capture. */
struct capture_observer {
    struct sink_console console;
    /*
     * Gets the console's context about ten times a second, with every address resolved. It may set
     * `capture->stop`, and may be null.
     */
    enum status (*progress)(void *context, struct capture *capture, struct error *err);
};

struct capture_settings {
    const char *output;    /* The capture file, or null for none. */
    double duration;       /* Seconds on the host from capture_begin; 0 for no limit. */
    uint64_t sample_limit; /* 0 for no limit. */
    bool force;            /* Go on though the firmware is not the ELF's. */
    bool without_times;    /* The file keeps only sums, and so does not grow with the run. */
    /* Nothing is written before capture_finish, and the caller keeps nothing after a failure. */
    bool whole_or_nothing;
    struct capture_observer observer;
};

struct capture {
    struct image *image; /* Borrowed. */
    struct sink sink;
    struct profile *profile; /* For the observer and the caller; sources know only the sink. */
    struct capture_settings settings;
    bool stop; /* Anyone may set it, to end the capture well. */

    bool begun;
    bool finished;
    double began_at;
    double observed_at;
    double flushed_at;
    struct profile_writer *writer;
};

/* Fails if the output cannot be written, and leaves an earlier file of that name alone. */
enum status capture_open(struct capture *capture, struct image *image,
                         const struct capture_settings *settings, struct error *err);
/* Names the method and the source, and starts the clock. Call it once the link is ready. */
enum status capture_begin(struct capture *capture, const char *method, const char *source,
                          struct error *err);
/*
 * Steps the sources in turn, and polls, until all have ended or the capture does. The first failure
 * ends it too.
 */
enum status capture_run(struct capture *capture, struct event_source *const *sources, size_t count,
                        struct error *err);
/* Empties the profile, for a live view. The sources go on as they were, and never know. */
void capture_reset(struct capture *capture);
/* False after Ctrl-C, at a limit, or once `stop` is set. */
bool capture_continues(const struct capture *capture);
/* Seconds on the host since capture_begin. */
double capture_elapsed(const struct capture *capture);
/*
 * Tells the observer and flushes the file, when each is due; otherwise it only reads the clock.
 * The first flush that has data gives the file its name, and an earlier file NAME.old.
 */
enum status capture_poll(struct capture *capture, struct error *err);

/* Writes the rest to the disk. A profile with no samples and no calls is an error, and no file. */
enum status capture_finish(struct capture *capture, struct error *err);
/* The same after a failure: keeps what there is, if it can, and the cause with it. */
void capture_finish_failed(struct capture *capture, const struct error *cause);
/* Safe on a zeroed capture, and on one that failed to open. */
void capture_close(struct capture *capture);

#endif
