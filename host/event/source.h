/*
 * A live source of events: a debugger, a wire or an emulator. It works in short steps, so that one
 * loop can serve several. Its own state is a struct that starts with `struct event_source`.
 */
#ifndef EVENT_SOURCE_H
#define EVENT_SOURCE_H

#include "base/error.h"

#include <stdbool.h>

struct event_source {
    /* Gives its sink what there is, waiting for more at most about `patience` seconds. */
    enum status (*step)(struct event_source *source, double patience, struct error *err);

    /* What `step` may tell the loop. */
    double not_before; /* The time, as by clock_now, before which there is nothing to do. */
    bool ended;        /* Nothing more will come. */
};

#endif
