#include "decode/stream/stream.h"
#include "import/importer.h"

enum {
    BLOCK_SIZE = 1024 * 1024 /* The decoder settles its tallies after each. */
};

static enum likelihood probe(const uint8_t *data, size_t size)
{
    return stream_probe(data, size) ? LIKELIHOOD_CERTAIN : LIKELIHOOD_NONE;
}

static enum status feed_all(struct input *input, struct stream_decoder *decoder, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t size = 1; status == STATUS_OK && size > 0; input_skip(input, size)) {
        const uint8_t *data;
        if (input_peek_available(input, input->live ? 1 : BLOCK_SIZE, &data, &size, err) !=
            STATUS_OK)
            return STATUS_FAILED;
        status = stream_decoder_feed(decoder, data, size, err);
    }
    if (status != STATUS_FAILED)
        status = stream_decoder_finish(decoder, status == STATUS_OK && !input->stopped, err);
    if (status == STATUS_FAILED)
        error_prefix(err, "%s", input->name);
    return status == STATUS_END ? STATUS_OK : status;
}

static enum status read_stream(struct import *import, struct error *err)
{
    struct stream_decoder *decoder = NULL;
    enum status status = stream_decoder_create(import->sink, 0, &decoder, err);
    if (status == STATUS_OK)
        status = feed_all(import->input, decoder, err);
    if (status == STATUS_OK && !import->input->stopped &&
        !stream_decoder_progress(decoder)->stopped)
        sink_end(import->sink, ENDING_CUT_OFF);
    stream_decoder_free(decoder);
    return status;
}

const struct importer importer_stream = {"stream", probe, read_stream};
