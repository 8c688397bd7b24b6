/*
 * Several cores in one capture. Each core's source gets a sink of its own, and works as if it were
 * alone: with its own firmware, rate, sums and warnings. Its events pass on to the capture's sink,
 * where a unit of weight is the same time on every core.
 */
#ifndef EVENT_CORES_H
#define EVENT_CORES_H

#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"
#include "event/metadata.h"

struct core_sink;
struct image;
struct sink;

/* What the streams of one firmware's cores know together; see decode/stream/core_time.h. */
struct shared_time {
    bool joined_late;
    unsigned running; /* Cores. */
    unsigned era;     /* The times that the target's ticks have started from 0 again. */
    bool has_origin;
    uint64_t origin; /* The target's ticks at `offset` seconds of the capture. */
    double offset;
    double latest;
};

/* All zeros has no cores. */
struct core_sinks {
    bool are_several; /* Each stream is one core's, even if its frames do not say so. */
    VECTOR(struct core_sink *) sinks;
    VECTOR(struct image *) images; /* By address space, less 1. */
    struct map shared_tasks;
    struct shared_time times[MAX_CORE_FIRMWARES + 1]; /* By address space. */
};

void core_sinks_free(struct core_sinks *cores);

/*
 * Says that the core runs another firmware than the capture's. Takes over the image, on failure
 * too. Call it before the first event.
 */
enum status cores_give_image(struct sink *whole, uint8_t core, struct image *image,
                             struct error *err);
/* The firmware that the core runs. */
struct image *cores_image(const struct sink *whole, uint8_t core);

/* The core's sink, which is made on first use. All its events are that core's. */
enum status cores_sink(struct sink *whole, uint8_t core, struct sink **sink, struct error *err);
/* The same for a stream that says its core. A second stream that says the same is an error. */
enum status cores_claim_sink(struct sink *whole, uint8_t core, struct sink **sink,
                             struct error *err);
struct shared_time *cores_shared_time(struct sink *sink);
/* Says at which second of the capture the own time of a core's sink begins. The default is 0. */
void cores_set_start(struct sink *sink, double seconds);
/* Brings the capture's metadata and warnings up to date with those of its cores, if it has any. */
enum status cores_gather(struct sink *whole, struct error *err);
enum status cores_gather_metadata(struct sink *whole, struct error *err);

/*
 * As sink_add_task, but a task that another core of the same firmware has added under that key and
 * name is that one: an SMP kernel moves its tasks from core to core.
 */
enum status cores_add_task(struct sink *sink, uint64_t key, const char *name, uint32_t *task,
                           struct error *err);
/* The same for one that has been added without its key. `*task` may become the other core's. */
enum status cores_share_task(struct sink *sink, uint64_t key, uint32_t *task, struct error *err);

#endif
