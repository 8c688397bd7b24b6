#include "emulator/plugin_reader.h"

#include "base/numbers.h"

#include <string.h>

enum {
    WORD = sizeof(uint32_t),
    KIND_MASK = (1 << PLUGIN_KIND_BITS) - 1,
};

static enum status damaged(struct error *err)
{
    return error_set(err, "the QEMU plugin's trace makes no sense; reinstall fwprof, so that the "
                          "plugin and the program match");
}

static uint32_t word_at(const uint8_t *data)
{
    uint32_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

static void set_limit(struct plugin_reader *reader)
{
    double slept = reader->ignores_sleep ? 0 : (double)reader->progress.clock.slept * 1e-9;
    if (reader->duration > 0 && reader->rate > 0)
        flow_set_limit(reader->flow, saturating_round((reader->duration - slept) * reader->rate));
}

static enum status define_block(struct plugin_reader *reader, const uint8_t *data, uint32_t length,
                                struct error *err)
{
    uint64_t address;
    uint8_t sizes[PLUGIN_MAX_BLOCK_LENGTH];
    memcpy(&address, data, sizeof address);
    for (size_t i = 0; i < length; i++)
        sizes[i] = (uint8_t)word_at(data + sizeof address + i * WORD);
    return flow_define_block(reader->flow, address, sizes, length, err);
}

static enum status take_record(struct plugin_reader *reader, enum plugin_record kind,
                               uint32_t value, const uint8_t *data, struct error *err)
{
    switch (kind) {
    case PLUGIN_CUT:
        return flow_cut_block(reader->flow, value, err);
    case PLUGIN_DEFINE:
        return define_block(reader, data, value, err);
    case PLUGIN_STORE:
        return flow_store(reader->flow, word_at(data), err);
    case PLUGIN_LOAD:
        flow_load(reader->flow, word_at(data));
        return STATUS_OK;
    case PLUGIN_CORE:
        return flow_switch_core(reader->flow, value, err);
    case PLUGIN_CLOCK:
        memcpy(&reader->progress.clock, data, sizeof reader->progress.clock);
        reader->progress.asleep = value != 0;
        set_limit(reader);
        return STATUS_OK;
    default:
        reader->progress.began = true;
        set_limit(reader);
        return value == PLUGIN_VERSION ? STATUS_OK : damaged(err);
    }
}

/* The bytes that follow a record's first word. */
static size_t size_of_data(enum plugin_record kind, uint32_t value)
{
    switch (kind) {
    case PLUGIN_DEFINE:
        return sizeof(uint64_t) + (size_t)value * WORD;
    case PLUGIN_STORE:
    case PLUGIN_LOAD:
        return WORD;
    case PLUGIN_CLOCK:
        return sizeof(struct plugin_clock);
    default:
        return 0;
    }
}

enum status plugin_reader_feed(struct plugin_reader *reader, const uint8_t *data, size_t size,
                               struct error *err)
{
    if (reader->progress.reached_duration)
        return STATUS_OK;
    buffer_append(&reader->unread, data, size);
    enum status status = buffer_status(&reader->unread, err);
    const uint8_t *next = reader->unread.data;
    size_t left = reader->unread.size;
    while (status == STATUS_OK && left >= WORD) {
        enum plugin_record kind = (enum plugin_record)(word_at(next) & KIND_MASK);
        uint32_t value = word_at(next) >> PLUGIN_KIND_BITS;
        size_t record_size = WORD;
        if (kind == PLUGIN_RUN) { /* Nearly every record is. */
            status = flow_begin_block(reader->flow, value, err);
        } else {
            if (kind == PLUGIN_DEFINE && (value == 0 || value > PLUGIN_MAX_BLOCK_LENGTH))
                return damaged(err);
            record_size += size_of_data(kind, value);
            if (record_size > left)
                break;
            status = take_record(reader, kind, value, next + WORD, err);
        }
        next += record_size;
        left -= record_size;
    }
    buffer_drop_front(&reader->unread, reader->unread.size - left);
    reader->progress.reached_duration = status == STATUS_END;
    return status == STATUS_END ? STATUS_OK : status;
}

void plugin_reader_free(struct plugin_reader *reader)
{
    buffer_free(&reader->unread);
}
