/* The metadata record: tagged fields, so that later releases can add some. */
#include "profile/file/record.h"

#include <string.h>

enum field_type {
    FIELD_TEXT,
    FIELD_FLAG,
    FIELD_SMALL,
    FIELD_UNIT,
    FIELD_ENDING,
    FIELD_COUNT,
    FIELD_REAL,
};

struct field {
    unsigned tag;
    enum field_type type;
    size_t offset;
};

enum {
    TAG_FLUSH_TIME = 1,
    TAG_CORE_FIRMWARE = 60,
};

/* Far above any rate, duration or date, and low enough that products of them stay finite. */
static const double largest_real = 1e30;

#define AT(member) offsetof(struct capture_metadata, member)

/* Tags are for ever: add new ones, and never reuse one. */
static const struct field fields[] = {
    {2, FIELD_TEXT, AT(cpu)},
    {3, FIELD_TEXT, AT(firmware)},
    {4, FIELD_TEXT, AT(identity)},
    {5, FIELD_TEXT, AT(method)},
    {6, FIELD_TEXT, AT(source)},
    {7, FIELD_FLAG, AT(big_endian)},
    {8, FIELD_SMALL, AT(address_size)},
    {9, FIELD_UNIT, AT(unit)},
    {10, FIELD_REAL, AT(rate)},
    {11, FIELD_REAL, AT(seconds)},
    {12, FIELD_REAL, AT(date)},
    {13, FIELD_REAL, AT(sample_weight)},
    {14, FIELD_COUNT, AT(dropped_samples)},
    {15, FIELD_COUNT, AT(dropped_calls)},
    {16, FIELD_COUNT, AT(gaps)},
    {17, FIELD_COUNT, AT(invalid_reads)},
    {18, FIELD_REAL, AT(stopped_share)},
    {19, FIELD_FLAG, AT(has_stacks)},
    {20, FIELD_FLAG, AT(has_calls)},
    {21, FIELD_FLAG, AT(has_call_times)},
    {22, FIELD_ENDING, AT(ending)},
    {23, FIELD_TEXT, AT(until)},
    {30, FIELD_FLAG, AT(has_overhead)},
    {31, FIELD_REAL, AT(unseen_overhead)},
    {40, FIELD_REAL, AT(time_error)},
};

static void put_number(struct buffer *payload, unsigned tag, uint64_t value)
{
    size_t size = 0;
    while (size < sizeof value && value >> (8 * size))
        size++;
    buffer_varint(payload, tag);
    buffer_varint(payload, size);
    buffer_uint(payload, value, size);
}

static bool is_sensible(double value)
{
    return value == 0 || (value >= 1 / largest_real && value <= largest_real);
}

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return is_sensible(value) ? bits : 0;
}

static uint64_t number_at(const void *member, enum field_type type)
{
    switch (type) {
    case FIELD_FLAG:
        return *(const bool *)member;
    case FIELD_SMALL:
        return *(const unsigned *)member;
    case FIELD_UNIT:
        return *(const enum weight_unit *)member;
    case FIELD_ENDING:
        return *(const enum ending *)member;
    case FIELD_REAL:
        return bits_of(*(const double *)member);
    default:
        return *(const uint64_t *)member;
    }
}

static void put_firmware(struct buffer *payload, const struct core_firmware *firmware)
{
    struct buffer value = {0};
    buffer_u8(&value, firmware->core);
    buffer_u8(&value, firmware->space);
    record_put_text(&value, firmware->cpu);
    record_put_text(&value, firmware->path);
    record_put_text(&value, firmware->identity);
    buffer_varint(payload, TAG_CORE_FIRMWARE);
    buffer_varint(payload, value.size);
    buffer_append(payload, value.data, value.size);
    payload->failed |= value.failed;
    buffer_free(&value);
}

void metadata_encode(struct buffer *payload, const struct capture_metadata *meta, double now)
{
    put_number(payload, TAG_FLUSH_TIME, bits_of(now));
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++) {
        const void *member = (const char *)meta + fields[i].offset;
        if (fields[i].type == FIELD_TEXT) {
            buffer_varint(payload, fields[i].tag);
            record_put_text(payload, *(const char *const *)member);
        } else {
            put_number(payload, fields[i].tag, number_at(member, fields[i].type));
        }
    }
    for (unsigned i = 0; i < meta->other_count; i++)
        put_firmware(payload, &meta->others[i]);
}

/* False where the value cannot be one of that type. */
static bool store_number(void *member, enum field_type type, uint64_t value)
{
    switch (type) {
    case FIELD_FLAG:
        *(bool *)member = value != 0;
        return true;
    case FIELD_SMALL:
        *(unsigned *)member = (unsigned)value;
        return value >= 1 && value <= sizeof(uint64_t);
    case FIELD_UNIT:
        *(enum weight_unit *)member = (enum weight_unit)value;
        return value <= UNIT_TICKS;
    case FIELD_ENDING:
        *(enum ending *)member = value < ENDING_LIMIT ? (enum ending)value : ENDING_ERROR;
        return true;
    case FIELD_REAL:
        memcpy(member, &value, sizeof value);
        return is_sensible(*(double *)member);
    default:
        *(uint64_t *)member = value;
        return true;
    }
}

static const struct field *field_with(uint64_t tag)
{
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++) {
        if (fields[i].tag == tag)
            return &fields[i];
    }
    return NULL;
}

/* False when memory runs out. */
static bool take_firmware(struct cursor *payload, struct profile *profile,
                          struct capture_metadata *meta)
{
    size_t size = (size_t)cursor_varint(payload);
    const uint8_t *bytes = cursor_take(payload, size);
    if (!bytes)
        return true;
    struct cursor value = cursor_over(bytes, size, false);
    struct core_firmware firmware = {cursor_u8(&value)};
    firmware.space = cursor_u8(&value);
    firmware.cpu = record_take_text(&value, profile);
    firmware.path = record_take_text(&value, profile);
    firmware.identity = record_take_text(&value, profile);
    payload->failed |= value.failed || meta->other_count == MAX_CORE_FIRMWARES ||
                       firmware.space == 0 || firmware.space > MAX_CORE_FIRMWARES;
    if (!payload->failed)
        meta->others[meta->other_count++] = firmware;
    return firmware.cpu && firmware.path && firmware.identity;
}

enum status metadata_decode(struct cursor *payload, struct profile *profile, struct error *err)
{
    struct capture_metadata meta = profile->meta;
    meta.other_count = 0;
    while (payload->left && !payload->failed) {
        uint64_t tag = cursor_varint(payload);
        if (tag == TAG_CORE_FIRMWARE) {
            if (!take_firmware(payload, profile, &meta))
                return error_no_memory(err);
            continue;
        }
        const struct field *field = field_with(tag);
        void *member = field ? (char *)&meta + field->offset : NULL;
        if (field && field->type == FIELD_TEXT) {
            const char *text = record_take_text(payload, profile);
            if (!text)
                return error_no_memory(err);
            *(const char **)member = text;
            continue;
        }
        size_t size = (size_t)cursor_varint(payload);
        const uint8_t *bytes = cursor_take(payload, size);
        if (bytes && field &&
            (size > sizeof(uint64_t) ||
             !store_number(member, field->type, bytes_load(bytes, size, false))))
            payload->failed = true;
    }
    if (!payload->failed)
        profile->meta = meta;
    return STATUS_OK;
}
