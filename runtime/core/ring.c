#include "encoder.h"

/* A change of downsampling, the cost, a code word, the lateness, and a sample. */
#define RESERVE_WORDS (UINTPTR_MAX > UINT32_MAX ? 1 + 3 + 4 + 3 + 5 : 1 + 3 + 3 + 3 + 2)
#define FEWEST_SAMPLES 8u

FWPROF_SMALL enum fwprof_status fwprof_ring_open(uint32_t *memory, size_t words)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    sampler->reserve += RESERVE_WORDS;
    if (words <= sampler->reserve + FEWEST_SAMPLES)
        return FWPROF_ERROR_NO_MEMORY;
    sampler->encode = fwprof_encode;
    sampler->start = memory;
    sampler->head = memory;
    sampler->tail = memory;
    sampler->next = memory;
    sampler->counted = memory;
    sampler->end = memory + words;
    /* A fast path may end one word past the mark, and one word always stays free. */
    sampler->mark = (uint32_t)words - sampler->reserve - 2;
    return FWPROF_OK;
}

FWPROF_SMALL uint32_t fwprof_ring_count(const uint32_t *from)
{
    ptrdiff_t words = fwprof_sampler.head - from;
    return (uint32_t)(words < 0 ? words + (fwprof_sampler.end - fwprof_sampler.start) : words);
}

FWPROF_SMALL uint32_t *fwprof_ring_put(uint32_t *at, uint32_t word)
{
    *at++ = word;
    return at == fwprof_sampler.end ? fwprof_sampler.start : at;
}

#ifndef FWPROF_PORT_DIVIDES
FWPROF_SMALL uint32_t fwprof_divide(uint32_t dividend, uint32_t divisor)
{
    uint32_t quotient = 0;
    for (unsigned bit = 32; dividend >= divisor && bit-- > 0;) {
        if (dividend >> bit >= divisor) {
            dividend -= divisor << bit;
            quotient |= 1u << bit;
        }
    }
    return quotient;
}
#endif
