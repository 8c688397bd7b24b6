/* A file of bytes from the SWO pin, as OpenOCD, orbuculum or a logic analyser saves them. */
#include "decode/swo/swo.h"
#include "import/importer.h"

#include <stdlib.h>

enum {
    LIKELY_SCORE = 20,
    /* The search for the framing is slow, so it is given up after this many bytes. */
    LONGEST_SEARCH = 4 * 1024 * 1024,
};

static enum likelihood probe(const uint8_t *data, size_t size)
{
    enum likelihood likelihood = LIKELIHOOD_NONE;
    for (size_t at = 0; at < size && likelihood != LIKELIHOOD_LIKELY; at += SWO_SEARCH_SIZE) {
        struct swo_framing framing;
        size_t part = size - at < SWO_SEARCH_SIZE ? size - at : SWO_SEARCH_SIZE;
        long score = swo_framing_guess(data + at, part, &framing);
        if (score >= LIKELY_SCORE)
            likelihood = LIKELIHOOD_LIKELY;
        else if (score > 1)
            likelihood = LIKELIHOOD_POSSIBLE;
    }
    return likelihood;
}

static enum status decode_all(struct import *import, struct swo_decoder *decoder, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t size = 1; status == STATUS_OK && size > 0; input_skip(import->input, size)) {
        const uint8_t *data;
        status = input_peek_available(import->input, 1, &data, &size, err);
        if (status == STATUS_OK)
            status = swo_feed(decoder, data, size, err);
        if (decoder->bytes >= LONGEST_SEARCH && !decoder->locked)
            break;
    }
    if (status != STATUS_OK && status != STATUS_END)
        return status;
    status = swo_finish(decoder, import->input->name, err);
    bool is_other = import->guessed && !decoder->locked;
    return status != STATUS_OK && is_other ? STATUS_END : status;
}

static enum status read_swo(struct import *import, struct error *err)
{
    struct swo_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        return error_no_memory(err);
    decoder->events.sink = import->sink;
    decoder->events.timestamp_hz = import->cpu_hz;
    decoder->events.sample_hz = import->rate;
    enum status status = decode_all(import, decoder, err);
    import->sink->meta->rate = swo_events_rate(&decoder->events);
    free(decoder);
    return status;
}

const struct importer importer_swo = {"swo", probe, read_swo};
