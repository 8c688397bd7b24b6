/*
 * PC samples through a server that reads them in fast batches, but gives exact addresses only
 * inside one window at a time. A round has one batch for each window of the code, in a random
 * order. Every round is alike, whatever the firmware does, so each address gets its true share.
 * With a server that needs no windows, a round is one batch.
 */
#ifndef CAPTURE_SAMPLERS_PCSR_WINDOWS_H
#define CAPTURE_SAMPLERS_PCSR_WINDOWS_H

#include "capture/samplers/sampler.h"

#define PCSR_NO_ADDRESS UINT32_MAX

enum {
    /* With more windows, reading the register a word at a time is about as fast. */
    PCSR_MAX_WINDOWS = 12,
};

struct pcsr_values {
    VECTOR(uint32_t) words;
};

/* All zeros has no windows. */
struct pcsr_windows {
    size_t count;
    struct pcsr_window {
        uint32_t low;
        uint32_t high;
    } windows[PCSR_MAX_WINDOWS];
    bool incomplete; /* The code takes too many, so only a server that needs none will do. */
    uint64_t rounds;
    uint64_t spoilt_rounds; /* The core stood still for a part of them. */
    uint64_t unplaced; /* Samples that fell outside the only window, and have no address yet. */
};

void pcsr_windows_plan(struct pcsr_windows *windows, const struct image *image);
/* Appends one round's values. Gives up all windows where batches prove too small, or are often
 * spoilt. */
enum status pcsr_windows_take(struct pcsr_windows *windows, struct sampling *sampling,
                              struct pcsr_values *values, struct error *err);

#endif
