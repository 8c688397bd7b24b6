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

struct core_sink;
struct image;
struct sink;

/* All zeros has no cores. */
struct core_sinks {
    VECTOR(struct core_sink *) sinks;
    VECTOR(struct image *) images; /* By address space, less 1. */
    struct map shared_tasks;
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
/* Says at which second of the capture the own time of a core's sink begins. The default is 0. */
void cores_set_start(struct sink *sink, double seconds);
/* Brings the capture's metadata and warnings up to date with those of its cores, if it has any. */
enum status cores_gather(struct sink *whole, struct error *err);

/*
 * As sink_add_task, but a task that another core of the same firmware has added under that key and
 * name is that one: an SMP kernel moves its tasks from core to core.
 */
enum status cores_add_task(struct sink *sink, uint64_t key, const char *name, uint32_t *task,
                           struct error *err);

#endif
