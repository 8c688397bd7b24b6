#include "capture/samplers/samplers.h"

#include "capture/samplers/swo.h"

/* Firmware that has a stream was built to be profiled by it, and SWO applies only if asked for. */
static const struct sampler *const samplers[] = {
    &sampler_rtt,
    &sampler_swo,
    &sampler_pcsr,
    &sampler_halt,
};

const struct sampler *sampler_at(size_t index)
{
    return index < ARRAY_COUNT(samplers) ? samplers[index] : NULL;
}
