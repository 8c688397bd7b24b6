/* A capture's timeline as slices on tracks, in the order that a trace viewer wants them. */
#ifndef EXPORT_TRACE_SLICES_H
#define EXPORT_TRACE_SLICES_H

#include "timeline/names.h"

enum {
    /* About 250 MB of JSON, which is as much as a browser's tab opens. */
    MAX_SLICES = 2500000
};

enum track_kind {
    TRACK_TASKS,      /* Of a core: which task is current. */
    TRACK_INTERRUPTS, /* Of a core: its handlers, with their spans and functions. */
    TRACK_NO_TASK,    /* Of a core: spans and functions outside any task. */
    TRACK_SAMPLES,    /* Of a core: the sampled stacks. */
    TRACK_GAPS,       /* Of a core. */
    TRACK_CODE,       /* Of a task: its spans and functions. */
    TRACK_STATE,      /* Of a task: running, ready or blocked. */
    TRACK_KIND_COUNT,
};

struct slice {
    enum {
        SLICE_NESTED,     /* It lies wholly inside or outside each other one of its track. */
        SLICE_STRADDLING, /* It need not. */
        SLICE_MARK,
        SLICE_VALUE,
    } shape;
    enum track_kind track;
    uint32_t owner; /* The track's core or task. */
    uint32_t serial;
    bool cut;
    const char *name;
    const char *category;
    uint64_t begin; /* In nanoseconds. */
    uint64_t end;
    int64_t value; /* Of an interval, its CPU time in nanoseconds, or -1. */
};

struct slices {
    VECTOR(struct slice) all; /* By their beginnings, the outer first. */
    struct timeline_names names;
};

/* Of the profile's range. Too many are an error. Free them after a failure too. */
enum status slices_collect(struct slices *slices, const struct profile *profile, struct error *err);
void slices_free(struct slices *slices);

/* For sample_slices.c. */
enum status slices_add(struct slices *slices, struct slice slice, struct error *err);
enum status slices_add_samples(struct slices *slices, struct error *err);

static inline uint64_t slices_time(double seconds)
{
    return saturating_round(seconds * 1e9);
}

#endif
