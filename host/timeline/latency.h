/* How long each span, interrupt, task and function took. */
#ifndef TIMELINE_LATENCY_H
#define TIMELINE_LATENCY_H

#include "timeline/distribution.h"
#include "timeline/names.h"

enum latency_kind {
    LATENCY_SPAN,
    LATENCY_TASK,
    LATENCY_INTERRUPT,
    LATENCY_FUNCTION,
    LATENCY_KIND_COUNT,
};

const char *latency_kind_name(enum latency_kind kind);

/* From one beginning to the next. A task that sleeps at a steady rate is timed by those wake-ups.
 */
struct periods {
    struct distribution lengths;
    /* The one that began after the longest period, if not because the one before it overran. */
    struct interval latest;
    double latest_period;

    bool has_begun;
    double last_begin;
    double last_end;
    uint64_t gaps_before; /* How many had come by `last_begin`. */
};

struct latency_row {
    enum latency_kind kind;
    const char *name;
    const char *handler; /* Of an interrupt, its function; else null. */
    const char *file;    /* Of a function; else null. */
    uint64_t count; /* Of those in `wall`; and of an interrupt, also those whose end was lost. */
    /* A task's are of its activations; or of its runs, if it never waits. */
    struct distribution wall;
    struct distribution cpu;
    struct distribution wait;     /* Of a task, from being woken until it ran. */
    struct periods periods;       /* Not of functions. */
    struct periods delay_periods; /* For latency.c alone. */
    struct interval worst;        /* The longest by wall time. */
    struct span_faults faults;
    double
        longest_part; /* Of those that were cut, and so are not counted: one took at least this. */
};

/* Texts live as long as both this and the profile. */
struct latencies {
    VECTOR(struct latency_row)
    rows; /* By kind, then the longest first. `wall` may be empty. */
    uint64_t gaps;
    double gap_seconds;
    struct timeline_names names;
};

/* Of what lies wholly within the profile's range. Free it after a failure too. */
enum status latencies_measure(struct latencies *latencies, const struct profile *profile,
                              struct error *err);
void latencies_free(struct latencies *latencies);
/* Whether it has that name or handler, which may follow its kind and a colon: "task:control". */
bool latency_row_matches(const struct latency_row *row, const char *name);
/* Whether most of its periods are about the same, so that a long one means that it was late. */
bool latency_row_is_periodic(const struct latency_row *row);
/* Adds warnings of gaps, and of spans that never ended or ended twice. */
enum status latencies_warn(const struct latencies *latencies, struct profile *profile,
                           struct error *err);

#endif
