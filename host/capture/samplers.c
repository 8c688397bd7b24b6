#include "capture/samplers.h"

/* Firmware that has a stream was built to be profiled by it. */
static const struct sampler *const samplers[] = {
    &sampler_pcsr,
    &sampler_halt,
};

const struct sampler *sampler_at(size_t index)
{
    return index < ARRAY_COUNT(samplers) ? samplers[index] : NULL;
}
