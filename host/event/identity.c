#include "event/identity.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MISMATCH_CODE "firmware-mismatch"

static const struct {
    const char *firmware;
    const char *remedy;
} wording[] = {
    [IDENTITY_OF_TARGET] = {"on the target", "flash it"},
    [IDENTITY_OF_STREAM] = {"that sent the stream", "name the ELF that was flashed"},
    [IDENTITY_OF_TABLES] = {"that made these tables", "name the ELF that was flashed"},
};

static struct error in_hex(const uint8_t *bytes, size_t size)
{
    struct error hex = {""};
    for (size_t i = 0; i < size; i++)
        error_append(&hex, "%02x", bytes[i]);
    return hex;
}

enum status identity_differs(enum identity_origin origin, const char *path, struct error *err,
                             const char *format, ...)
{
    struct error evidence;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(evidence.text, sizeof evidence.text, format, arguments);
    va_end(arguments);
    return error_set(err, "%s is not the firmware %s (%s)", path, wording[origin].firmware,
                     evidence.text);
}

enum status identity_compare_code(enum identity_origin origin, const struct image *image,
                                  const struct image_range *range, uint64_t address,
                                  const uint8_t *found, size_t size, struct error *err)
{
    const uint8_t *expected = range->bytes + (address - range->start);
    size_t at = 0;
    while (at < size && found[at] == expected[at])
        at++;
    if (at == size)
        return STATUS_OK;
    at -= at % 2;
    size_t shown = size - at < 2 ? 1 : 2;
    bool big_endian = image_info(image)->big_endian;
    return identity_differs(origin, range->path, err,
                            "the code differs at 0x%08" PRIx64 ", where the target has 0x%04" PRIx64
                            " and the ELF 0x%04" PRIx64,
                            address + at, bytes_load(found + at, shown, big_endian),
                            bytes_load(expected + at, shown, big_endian));
}

enum status identity_compare_word(enum identity_origin origin, const struct image *image,
                                  uint64_t address, uint32_t word, struct error *err)
{
    uint8_t found[sizeof word];
    bytes_store(found, word, sizeof found, image_info(image)->big_endian);
    enum status status = STATUS_OK;
    /* By halves, since a section may end within the word. */
    for (size_t half = 0; status == STATUS_OK && half < sizeof found; half += 2) {
        uint64_t at = (address & ~UINT64_C(3)) + half;
        const struct image_range *range = image_code_range_at(image, at);
        /* An image that was moved has had its addresses patched. */
        if (image_code(image, at, 2) && !range->offset)
            status = identity_compare_code(origin, image, range, at, found + half, 2, err);
    }
    return status;
}

enum status identity_compare_build_id(enum identity_origin origin, const struct image *image,
                                      const uint8_t *found, size_t size, struct error *err)
{
    const struct image_info *info = image_info(image);
    if (info->build_id &&
        memcmp(found, info->build_id, size < info->build_id_size ? size : info->build_id_size) == 0)
        return STATUS_OK;
    return identity_differs(origin, info->path, err,
                            "the target's build ID %s %s, and the ELF's is %s",
                            size == info->build_id_size ? "is" : "begins", in_hex(found, size).text,
                            info->build_id ? info->identity : "missing");
}

enum status identity_excuse(enum identity_origin origin, bool force, struct error *err)
{
    if (force)
        error_append(err, ", so names may be wrong");
    else
        error_append(err, "; %s, or pass --force", wording[origin].remedy);
    return force ? STATUS_OK : STATUS_FAILED;
}

enum status identity_excuse_in(struct sink *sink, enum identity_origin origin, struct error *err)
{
    enum status status = identity_excuse(origin, sink->force, err);
    if (status != STATUS_OK || warnings_find(sink->warnings, MISMATCH_CODE))
        return status;
    struct error warning = *err;
    return sink_warn(sink, err, MISMATCH_CODE, "%s", warning.text);
}

enum status identity_was_replaced(struct sink *sink, double seconds, struct error *err)
{
    if (sink->force)
        return identity_excuse_in(sink, IDENTITY_OF_TARGET, err);
    struct error difference = *err;
    sink_end(sink, ENDING_REFLASHED);
    return sink_warn(sink, err, "firmware-changed",
                     "the firmware was replaced after %s, so the capture ended, and holds only the "
                     "samples from before: %s",
                     text_seconds(seconds).text, difference.text);
}
