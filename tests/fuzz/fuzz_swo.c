/* SWO bytes, fed in pieces whose size the first byte gives. */
#include "importing.h"

#include "decode/swo/swo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct swo_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        abort();
    struct sink sink = empty_sink(NULL, 4);
    decoder->sink = &sink;
    size_t piece = size ? 100 + 20 * (size_t)data[0] : 1;
    for (size_t at = 0; at < size; at += piece)
        swo_feed(decoder, data + at, size - at < piece ? size - at : piece, &err);
    swo_finish(decoder, "the input", &err);
    if (profile_of(&sink)->total != decoder->samples || decoder->samples > size / 2)
        abort();
    profile_free(profile_of(&sink));
    free(decoder);
    return 0;
}
