/*
 * The checks of `fwprof doctor`. What goes wrong becomes a line of the checklist. None of them
 * halts a core that the link can read as it runs, or takes samples out of the firmware's buffer.
 */
#ifndef CAPTURE_DOCTOR_DOCTOR_H
#define CAPTURE_DOCTOR_DOCTOR_H

#include "capture/doctor/checklist.h"
#include "capture/samplers/sampler.h"

#define RUNTIME_SAMPLER_SYMBOL "fwprof_sampler"

/* The server, the probe, the chip and the state of its core. Gives whether that can run. */
bool doctor_check_hardware(struct checklist *list, struct target *target);
/* Its debug information and its kernel. */
void doctor_check_elf(struct checklist *list, struct image *image);
/* Gives whether `record` would go on. */
bool doctor_check_identity(struct checklist *list, struct target *target, bool force);
/* Gives the rate that the runtime is set to, or 0. Without a target, tells only what the ELF has.
 */
double doctor_check_runtime(struct checklist *list, struct image *image, struct target *target);

/* What can sample this core. `capture` has no output, and serves for a trial. */
void doctor_check_samplers(struct checklist *list, struct capture *capture, struct target *target,
                           const struct sampling_settings *settings);
/* Which of those `record` would take, and how fast. */
void doctor_check_method(struct checklist *list, struct capture *capture, struct target *target,
                         const struct sampling_settings *settings, double runtime_rate);
/* From a short capture over a wire, and its outcome. */
void doctor_check_wire(struct checklist *list, const struct capture *capture, enum status status,
                       const struct error *err);

#endif
