#include "decode/stream/identity.h"

#include <inttypes.h>

#define RUNTIME_SYMBOL "fwprof_encode"

enum {
    BUILD_ID_BYTES = 8
};

static enum status check_runtime(const struct image *image, const uint32_t *words,
                                 struct error *err)
{
    uint64_t runtime = (uint64_t)words[FWPROF_HEADER_RUNTIME_HIGH] << 32 |
                       (words[FWPROF_HEADER_RUNTIME] & ~UINT32_C(1));
    struct image_symbol symbol;
    bool named = image_find_symbol(image, RUNTIME_SYMBOL, &symbol);
    const struct image_range *range = image_code_range_at(image, runtime);
    const char *path = image_info(image)->path;
    if (!range || (named && !range->extra && symbol.address != runtime)) {
        struct error ours = {"has no code there"};
        if (named)
            error_write(&ours, "at 0x%08" PRIx64, symbol.address);
        return identity_differs(IDENTITY_OF_STREAM, path, err,
                                "the target has the runtime at 0x%08" PRIx64 ", and the ELF %s",
                                runtime, ours.text);
    }
    if (!(words[FWPROF_HEADER_FORMAT] & FWPROF_HEADER_HAS_CODE))
        return STATUS_OK;
    return identity_compare_word(IDENTITY_OF_STREAM, image, runtime,
                                 words[FWPROF_HEADER_RUNTIME_CODE], err);
}

enum status stream_check_header(const struct image *image, const struct frame *header,
                                struct error *err)
{
    const struct image_info *info = image_info(image);
    uint32_t format = header->words[FWPROF_HEADER_FORMAT];
    unsigned address_size = format >> 8 & 0xff;
    if (header->big_endian != info->big_endian || address_size != info->address_size)
        return identity_differs(IDENTITY_OF_STREAM, info->path, err,
                                "the target is %u-bit %s-endian, and the ELF %u-bit %s-endian",
                                8 * address_size, header->big_endian ? "big" : "little",
                                8 * info->address_size, info->big_endian ? "big" : "little");
    uint8_t build_id[BUILD_ID_BYTES];
    frame_words_to_bytes(header->words + FWPROF_HEADER_BUILD_ID, 2, header->big_endian, build_id);
    if (format & FWPROF_HEADER_HAS_BUILD_ID &&
        identity_compare_build_id(IDENTITY_OF_STREAM, image, build_id, sizeof build_id, err) !=
            STATUS_OK)
        return STATUS_FAILED;
    return check_runtime(image, header->words, err);
}
