/*
 * Keeps the samples of firmware that is flashed in mid-capture out of the profile. Each is held
 * back until the watches have confirmed the firmware after it.
 */
#ifndef CAPTURE_SAMPLERS_RECHECK_H
#define CAPTURE_SAMPLERS_RECHECK_H

#include "capture/samplers/holdback.h"
#include "capture/samplers/sampler.h"

/* All zeros has no cores, and does nothing. */
struct recheck {
    VECTOR(struct sampling *) cores;
    struct holdback holdback;
    double confirmed_at; /* In seconds of the capture. */
    bool ends_capture;
};

/* Before the first sample. Passes over a core whose firmware cannot be read while it is sampled. */
enum status recheck_add(struct recheck *recheck, struct sampling *sampling,
                        const struct sampler *sampler, struct error *err);
/* After each look or sample. */
enum status recheck_step(struct recheck *recheck, struct error *err);
/* Before the last look. */
void recheck_hurry(struct recheck *recheck);
/* Keeps or drops the rest, with a warning, and frees all. Call it after a failure too. */
enum status recheck_end(struct recheck *recheck, struct error *err);

#endif
