/* Keeps a sink's events from its consumers until they are known to be of the right firmware. */
#ifndef CAPTURE_SAMPLERS_HOLDBACK_H
#define CAPTURE_SAMPLERS_HOLDBACK_H

#include "base/vector.h"
#include "event/sink.h"

/* All zeros holds nothing back, and the last two functions then do nothing. */
struct holdback {
    struct sink *sink;
    struct event_consumer consumers[SINK_MAX_CONSUMERS];
    size_t consumer_count;
    VECTOR(struct event) events;
    struct capture_metadata meta; /* As it was at the last release. */
};

/* `holdback` must not move until it is ended. */
void holdback_start(struct holdback *holdback, struct sink *sink);
enum status holdback_release(struct holdback *holdback, struct error *err);
/* Releases the rest; or else forgets it, and takes it out of the sink's sums and time. */
enum status holdback_end(struct holdback *holdback, bool keep, struct error *err);

#endif
