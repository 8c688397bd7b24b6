#include "decode/stream/identity.h"

#include "base/cursor.h"

#include <inttypes.h>
#include <string.h>

#define RUNTIME_SYMBOL "fwprof_encode"

enum {
    BUILD_ID_BYTES = 8
};

static enum status mismatch(const struct image *image, struct error *err)
{
    error_prefix(err, "%s is not the firmware that sent the stream", image_info(image)->path);
    return STATUS_FAILED;
}

enum status stream_check_code(const struct image *image, uint64_t address, uint32_t word,
                              struct error *err)
{
    bool big_endian = image_info(image)->big_endian;
    uint8_t sent[4];
    frame_words_to_bytes(&word, 1, big_endian, sent);
    /* By halves, since a section may end within the word. */
    for (size_t half = 0; half < 4; half += 2) {
        uint64_t at = (address & ~UINT64_C(3)) + half;
        const uint8_t *code = image_code(image, at, 2);
        /* An image that was moved has had its addresses patched. */
        if (!code || image_code_range_at(image, at)->offset || !memcmp(code, sent + half, 2))
            continue;
        error_write(err,
                    "the code differs at 0x%08" PRIx64 ", where the target has 0x%04" PRIx64
                    " and the ELF 0x%04" PRIx64,
                    at, bytes_load(sent + half, 2, big_endian), bytes_load(code, 2, big_endian));
        return mismatch(image, err);
    }
    return STATUS_OK;
}

static enum status check_build_id(const struct image *image, const struct frame *header,
                                  struct error *err)
{
    const struct image_info *info = image_info(image);
    uint8_t sent[BUILD_ID_BYTES];
    frame_words_to_bytes(header->words + FWPROF_HEADER_BUILD_ID, 2, header->big_endian, sent);
    size_t size = info->build_id_size < sizeof sent ? info->build_id_size : sizeof sent;
    if (info->build_id && !memcmp(sent, info->build_id, size))
        return STATUS_OK;
    error_write(err, "the target's build ID begins %016" PRIx64 ", and the ELF's is %s",
                bytes_load(sent, sizeof sent, true), info->build_id ? info->identity : "missing");
    return mismatch(image, err);
}

static enum status check_runtime(const struct image *image, const uint32_t *words,
                                 struct error *err)
{
    uint64_t runtime = (uint64_t)words[FWPROF_HEADER_RUNTIME_HIGH] << 32 |
                       (words[FWPROF_HEADER_RUNTIME] & ~UINT32_C(1));
    struct image_symbol symbol;
    bool named = image_find_symbol(image, RUNTIME_SYMBOL, &symbol);
    const struct image_range *range = image_code_range_at(image, runtime);
    if (!range || (named && !range->extra && symbol.address != runtime)) {
        error_write(err, "the target has the runtime at 0x%08" PRIx64 ", and the ELF ", runtime);
        if (named)
            error_append(err, "at 0x%08" PRIx64, symbol.address);
        else
            error_append(err, "has no code there");
        return mismatch(image, err);
    }
    if (!(words[FWPROF_HEADER_FORMAT] & FWPROF_HEADER_HAS_CODE))
        return STATUS_OK;
    return stream_check_code(image, runtime, words[FWPROF_HEADER_RUNTIME_CODE], err);
}

enum status stream_check_header(const struct image *image, const struct frame *header,
                                struct error *err)
{
    const struct image_info *info = image_info(image);
    uint32_t format = header->words[FWPROF_HEADER_FORMAT];
    unsigned address_size = format >> 8 & 0xff;
    if (header->big_endian != info->big_endian || address_size != info->address_size) {
        error_write(err, "the target is %u-bit %s-endian, and the ELF %u-bit %s-endian",
                    8 * address_size, header->big_endian ? "big" : "little", 8 * info->address_size,
                    info->big_endian ? "big" : "little");
        return mismatch(image, err);
    }
    if (format & FWPROF_HEADER_HAS_BUILD_ID && check_build_id(image, header, err) != STATUS_OK)
        return STATUS_FAILED;
    return check_runtime(image, header->words, err);
}
