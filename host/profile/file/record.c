#include "profile/file/record.h"

#include <string.h>
#include <zlib.h>

/* The header: marker, version, kind, payload size, payload CRC, and the CRC of all those. */
enum {
    MARKER_SIZE = 4,
    VERSION_AT = 4,
    KIND_AT = 5,
    SIZE_AT = 6,
    PAYLOAD_CRC_AT = 10,
    HEADER_CRC_AT = 14,
    HEADER_SIZE = 18,

    READ_SIZE = 64 * 1024,
    /* Enough to get past a damaged signature and the first records after it. */
    FIRST_RECORD_WITHIN = 1024 * 1024,
};

static const uint8_t marker[MARKER_SIZE] = {0xf5, 'R', 'E', 'C'};

static uint32_t checksum(const void *data, size_t size)
{
    return (uint32_t)crc32(0, data, (uInt)size);
}

void record_append(struct buffer *out, enum record_kind kind, const struct buffer *payload)
{
    uint8_t header[HEADER_SIZE] = {[VERSION_AT] = FILE_VERSION, [KIND_AT] = (uint8_t)kind};
    memcpy(header, marker, MARKER_SIZE);
    bytes_store(header + SIZE_AT, payload->size, 4, false);
    bytes_store(header + PAYLOAD_CRC_AT, checksum(buffer_text(payload), payload->size), 4, false);
    bytes_store(header + HEADER_CRC_AT, checksum(header, HEADER_CRC_AT), 4, false);
    buffer_append(out, header, sizeof header);
    buffer_append(out, payload->data, payload->size);
    out->failed |= payload->failed;
}

void record_put_text(struct buffer *payload, const char *text)
{
    size_t size = text ? strlen(text) : 0;
    buffer_varint(payload, size);
    buffer_append(payload, text, size);
}

const char *record_take_text(struct cursor *payload, struct profile *profile)
{
    size_t size = (size_t)cursor_varint(payload);
    const char *text = (const char *)cursor_take(payload, size);
    if (!text || memchr(text, 0, size)) {
        payload->failed = true;
        return "";
    }
    uint32_t id = strings_add_sized(&profile->strings, text, size);
    return id == MAP_NONE ? NULL : profile->strings.texts.items[id];
}

/* Makes `size` unread bytes available, or gives STATUS_END. */
static enum status need(struct record_reader *reader, size_t size, struct error *err)
{
    struct buffer *window = &reader->window;
    while (window->size - reader->used < size) {
        buffer_drop_front(window, reader->used);
        reader->window_offset += reader->used;
        reader->used = 0;
        size_t had = window->size;
        size_t got;
        uint8_t *space = buffer_extend(window, READ_SIZE);
        if (!space)
            return error_no_memory(err);
        enum status status = input_read(reader->input, space, READ_SIZE, &got, err);
        buffer_truncate(window, had + got);
        if (status != STATUS_OK)
            return status;
        if (got == 0) {
            reader->cut = window->size > 0 && !reader->searching;
            return STATUS_END;
        }
    }
    return STATUS_OK;
}

static bool is_header(const uint8_t *header)
{
    return memcmp(header, marker, MARKER_SIZE) == 0 &&
           bytes_load(header + HEADER_CRC_AT, 4, false) == checksum(header, HEADER_CRC_AT) &&
           bytes_load(header + SIZE_AT, 4, false) <= RECORD_MAX_PAYLOAD;
}

/* Steps to the next sound header. */
static enum status find_header(struct record_reader *reader, struct error *err)
{
    bool first = !reader->started;
    reader->started = true;
    enum status status = need(reader, first ? FILE_SIGNATURE_SIZE : HEADER_SIZE, err);
    if (first && status == STATUS_OK &&
        memcmp(reader->window.data, FILE_SIGNATURE, FILE_SIGNATURE_SIZE) == 0) {
        reader->used = FILE_SIGNATURE_SIZE;
        reader->recognised = true;
    }
    for (size_t skipped = 0; reader->recognised || skipped < FIRST_RECORD_WITHIN; skipped++) {
        if (status != STATUS_OK || (status = need(reader, HEADER_SIZE, err)) != STATUS_OK)
            return status;
        if (is_header(reader->window.data + reader->used)) {
            reader->searching = false;
            reader->recognised = true;
            return STATUS_OK;
        }
        reader->damaged += !reader->searching;
        reader->searching = true;
        reader->used++;
    }
    return STATUS_END;
}

enum status record_next(struct record_reader *reader, unsigned *kind, struct cursor *payload,
                        struct error *err)
{
    for (;; reader->damaged++) {
        enum status status = find_header(reader, err);
        if (status != STATUS_OK)
            return status;
        const uint8_t *header = reader->window.data + reader->used;
        if (header[VERSION_AT] > FILE_VERSION)
            return error_set(err,
                             "%s has format version %u, and this fwprof reads up to %u; "
                             "use a newer fwprof",
                             reader->input->name, header[VERSION_AT], FILE_VERSION);
        size_t size = (size_t)bytes_load(header + SIZE_AT, 4, false);
        if ((status = need(reader, HEADER_SIZE + size, err)) != STATUS_OK)
            return status;

        header = reader->window.data + reader->used;
        reader->offset = reader->window_offset + reader->used;
        reader->used += HEADER_SIZE + size;
        *kind = header[KIND_AT];
        *payload = cursor_over(header + HEADER_SIZE, size, false);
        if (bytes_load(header + PAYLOAD_CRC_AT, 4, false) == checksum(payload->data, size))
            return STATUS_OK;
    }
}

void record_reader_free(struct record_reader *reader)
{
    buffer_free(&reader->window);
}
