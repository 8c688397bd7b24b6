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

bool sampler_can_serve(const struct sampler *sampler, struct sampling *sampling, struct error *why)
{
    if (!sampling->settings->stacks || sampler->takes_stacks)
        return sampler->applies(sampling, why);
    error_write(why, "--stacks needs --method halt");
    return false;
}
