/* The ways to take a profile through a debugger, and the choice among them. */
#ifndef CAPTURE_SAMPLERS_SAMPLER_H
#define CAPTURE_SAMPLERS_SAMPLER_H

#include "base/random.h"
#include "capture/capture.h"
#include "target/watch.h"

struct sampling_settings {
    const char *method; /* A sampler's name, or null for the least intrusive that applies. */
    bool stacks;
    double rate;        /* At most this many samples a second; 0 for no cap. */
    double max_stopped; /* The share of the time that halting may take; 1 for no cap. */

    const char *swo;   /* HOST:PORT or a device, or null. */
    unsigned baud;     /* Of that device. */
    uint64_t cpu_hz;   /* 0 where not given. */
    uint64_t trace_hz; /* The same. */
};

/* The sampling of one core. */
struct sampling {
    struct capture *capture;
    struct sink *sink; /* The capture's, or with several cores, this one's. */
    struct target *target;
    const struct sampling_settings *settings;
    size_t core_count; /* That are being sampled. */
    void *state;       /* The sampler's own. */
    struct random random;
    struct watch *watch;

    double patience; /* The longest that `take` should wait for the target, in seconds. */

    /* What `take` may tell the driver. */
    double not_before;      /* The time, as by clock_now, before which `take` must not run again. */
    double stopped_seconds; /* The sum so far, over all cores, as is the next. */
    uint64_t halts;
    bool ended;     /* No more samples will come. */
    bool look_now;  /* The core may have stopped. */
    unsigned fault; /* The exception number of a fault handler that a sample was in. */
};

/*
 * The driver calls `start`, lets the core run, begins the capture, and calls `take` until the
 * capture ends. In between it flushes the file, and looks for breakpoints, resets and faults.
 */
struct sampler {
    const char *name;
    bool stops_core;
    bool takes_stacks;
    /* The target's clock paces the samples. If not, the driver measures the rate and caps it. */
    bool paced_by_target;
    bool checks_firmware; /* Its data says which firmware it is of. */

    /* False, with the reason in `why`, where this link, CPU and firmware cannot do it. */
    bool (*applies)(struct sampling *sampling, struct error *why);
    /* Changes registers only through target_change_word, so that they are put back. */
    enum status (*start)(struct sampling *sampling, struct error *err);
    /* Sends up to `limit` samples to the sink, within about 0.1 s. */
    enum status (*take)(struct sampling *sampling, uint64_t limit, struct error *err);
    /* Sends what is pending and any warnings, and frees `state`. Follows a failed `start` too. */
    enum status (*finish)(struct sampling *sampling, struct error *err);
};

/* From the least intrusive to the most; null past the last. */
const struct sampler *sampler_at(size_t index);

/* As `applies`, for what the settings ask. */
bool sampler_can_serve(const struct sampler *sampler, struct sampling *sampling, struct error *why);

/* The core that is sampled, and the time now. */
struct event_stamp sampling_stamp(const struct sampling *sampling);

/* Picks a sampler that suits each core, and runs the whole capture. The caller closes the targets.
 */
enum status sampling_run(struct capture *capture, struct target *targets, size_t count,
                         const struct sampling_settings *settings, struct error *err);

#endif
