#include "decode/stream/stream.h"
#include "import/importer.h"

enum {
    BLOCK_SIZE = 256 * 1024
};

static enum likelihood probe(const uint8_t *data, size_t size)
{
    return stream_probe(data, size) ? LIKELIHOOD_CERTAIN : LIKELIHOOD_NONE;
}

static enum status feed_all(struct import *import, struct stream_decoder *decoder, uint8_t *block,
                            struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t got = BLOCK_SIZE; status == STATUS_OK && got == BLOCK_SIZE;) {
        if (input_read(import->input, block, BLOCK_SIZE, &got, err) != STATUS_OK)
            return STATUS_FAILED;
        status = stream_decoder_feed(decoder, block, got, err);
        if (status == STATUS_OK)
            status = import_poll(import, err);
    }
    if (status != STATUS_FAILED)
        status = stream_decoder_finish(decoder, status == STATUS_OK, err);
    if (status == STATUS_FAILED)
        error_prefix(err, "%s", import->input->name);
    return status;
}

static enum status read_stream(struct import *import, struct error *err)
{
    struct stream_decoder *decoder = NULL;
    uint8_t *block = malloc(BLOCK_SIZE);
    enum status status =
        block ? stream_decoder_create(import->sink, 0, &decoder, err) : error_no_memory(err);
    if (status == STATUS_OK)
        status = feed_all(import, decoder, block, err);
    stream_decoder_free(decoder);
    free(block);
    return status;
}

const struct importer importer_stream = {"stream", probe, read_stream};
