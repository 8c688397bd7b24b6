/* SWO bytes, fed in pieces whose size the first byte gives. */
#include "fuzz.h"

#include "decode/swo/swo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct swo_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder || profile_create(&decoder->profile, &err) != STATUS_OK)
        abort();
    decoder->limit = UINT64_MAX;
    size_t piece = size ? 100 + 20 * (size_t)data[0] : 1;
    for (size_t at = 0; at < size; at += piece)
        swo_feed(decoder, data + at, size - at < piece ? size - at : piece, &err);
    swo_finish(decoder, "the input", &err);
    if (decoder->profile->total != decoder->samples || decoder->samples > size / 2)
        abort();
    profile_free(decoder->profile);
    free(decoder);
    return 0;
}
