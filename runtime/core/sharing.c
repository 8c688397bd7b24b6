/* Divides the user's block: the tables take the front, and the stream the rest. */
#include "encoder.h"

#define FEWEST_STREAM_WORDS 64u
#define MOST_STREAM_WORDS 512u

FWPROF_SMALL enum fwprof_status fwprof_share_memory(uint32_t *memory, size_t words)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    const struct fwprof_config *config = sampler->config;
    size_t stream = 0;
    if (config->transport) {
        stream = words / 4 < MOST_STREAM_WORDS ? words / 4 : MOST_STREAM_WORDS;
        if (stream < FEWEST_STREAM_WORDS)
            stream = FEWEST_STREAM_WORDS;
        stream += 3 * sampler->reserve;
        sampler->encode_tables = fwprof_encode_tables;
        if (stream >= words)
            return FWPROF_ERROR_NO_MEMORY;
        /* First, so that tables which have started need never be stopped again. */
        enum fwprof_status status = config->transport->open(memory + words - stream, stream);
        if (status != FWPROF_OK)
            return status;
    } else if (config->timer && !config->tables->sample) {
        return FWPROF_ERROR_NO_TRANSPORT;
    }
    enum fwprof_status status =
        config->tables->start(config, memory, (words - stream) * sizeof *memory, sampler->span);
    if (status == FWPROF_OK)
        sampler->task_switched = config->tables->task_switch;
    return status;
}
