/* The rows of the table of samplers. */
#ifndef CAPTURE_SAMPLERS_SAMPLERS_H
#define CAPTURE_SAMPLERS_SAMPLERS_H

#include "capture/samplers/sampler.h"

extern const struct sampler sampler_rtt;
extern const struct sampler sampler_pcsr;
extern const struct sampler sampler_halt;

#endif
