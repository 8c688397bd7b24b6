/* A live capture from the SWO pin. Beside a debugger, it is the sampler `sampler_swo`. */
#ifndef CAPTURE_SAMPLERS_SWO_H
#define CAPTURE_SAMPLERS_SWO_H

#include "capture/samplers/sampler.h"
#include "link/bytes/bytes.h"

extern const struct sampler sampler_swo;

/* The whole capture, from a wire alone. The firmware or another tool has set the DWT up.
`cpu_hz` is 0 where unknown. */
enum status swo_capture(struct capture *capture, struct byte_link *link, uint64_t cpu_hz,
                        struct error *err);

#endif
