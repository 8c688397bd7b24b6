#include "emulator/plugin_reader.h"

#include "base/numbers.h"

#include <string.h>

enum {
    WORD = sizeof(uint32_t),
    KIND_MASK = (1 << PLUGIN_KIND_BITS) - 1,
    BATCH_SIZE = 256,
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

static uint64_t address_at(const uint8_t *data)
{
    uint64_t address;
    memcpy(&address, data, sizeof address);
    return address;
}

double plugin_reader_slept(const struct plugin_reader *reader)
{
    bool is_known = !reader->skips_sleep || reader->progress.abilities & PLUGIN_READS_CLOCK;
    return is_known ? (double)reader->progress.clock.slept * 1e-9 : 0;
}

/* Sleep uses up the duration, but takes nothing from the instructions that came before it. */
static void set_limit(struct plugin_reader *reader)
{
    if (reader->duration == 0 || reader->rate == 0)
        return;
    uint64_t ran = reader->progress.clock.instructions;
    uint64_t limit =
        saturating_round((reader->duration - plugin_reader_slept(reader)) * reader->rate);
    limit = limit > ran ? limit : ran;
    reader->limit = limit < reader->limit ? limit : reader->limit;
    flow_set_limit(reader->flow, reader->limit);
}

static void time_profiler(struct plugin_reader *reader, enum plugin_state state)
{
    struct plugin_progress *progress = &reader->progress;
    double now = (double)progress->clock.instructions / reader->rate + plugin_reader_slept(reader);
    if (!reader->profiler_stopped)
        progress->profiled += now - reader->marked_at;
    reader->marked_at = now;
    if (state == PLUGIN_AT_MARK)
        reader->profiler_stopped = progress->clock.address != reader->profiler_start;
}

static enum status take_clock(struct plugin_reader *reader, enum plugin_state state,
                              const uint8_t *data, struct error *err)
{
    struct plugin_progress *progress = &reader->progress;
    memcpy(&progress->clock, data, sizeof progress->clock);
    progress->asleep = state == PLUGIN_ASLEEP;
    progress->profiler_started |= state == PLUGIN_AT_MARK && !progress->reached_last_entry &&
                                  progress->clock.address == reader->profiler_start;
    set_limit(reader);
    if (progress->clock.instructions >= reader->limit)
        return STATUS_END;
    if (reader->last_entry && !progress->reached_last_entry) {
        if (reader->rate > 0)
            time_profiler(reader, state);
        progress->reached_last_entry = progress->clock.entries == reader->last_entry;
    }
    return flow_set_sleep(reader->flow, plugin_reader_slept(reader), err);
}

static enum status greet(struct plugin_reader *reader, uint32_t version, struct error *err)
{
    reader->progress.began = true;
    reader->profiler_stopped = reader->profiler_start != 0;
    reader->limit = UINT64_MAX;
    set_limit(reader);
    return version == PLUGIN_VERSION ? STATUS_OK : damaged(err);
}

static enum status switch_task(struct plugin_reader *reader, struct error *err)
{
    struct flow_task task;
    enum status status = guest_tasks_read(reader->tasks, &task, err);
    return status == STATUS_OK ? flow_set_task(reader->flow, task, err) : status;
}

static enum status take_record(struct plugin_reader *reader, enum plugin_record kind,
                               uint32_t value, const uint8_t *data, struct error *err)
{
    switch (kind) {
    case PLUGIN_CUT:
        return flow_cut_block(reader->flow, value, err);
    case PLUGIN_DEFINE:
        return flow_define_block(reader->flow, address_at(data), data + sizeof(uint64_t), value,
                                 err);
    case PLUGIN_STORE:
        return flow_store(reader->flow, word_at(data), err);
    case PLUGIN_LOAD:
        flow_load(reader->flow, word_at(data));
        return STATUS_OK;
    case PLUGIN_CORE:
        reader->progress.has_cores |= value != 0;
        if (reader->tasks)
            reader->tasks->core = (uint8_t)value;
        return flow_switch_core(reader->flow, value, err);
    case PLUGIN_CLOCK:
        return take_clock(reader, (enum plugin_state)value, data, err);
    case PLUGIN_HELLO:
        return greet(reader, value, err);
    case PLUGIN_ABILITIES:
        reader->progress.abilities = value;
        return value & PLUGIN_READS_MEMORY ? STATUS_OK
                                           : guest_tasks_lack_memory(reader->tasks, err);
    case PLUGIN_MEMORY:
        return guest_tasks_add_memory(reader->tasks, address_at(data), data + sizeof(uint64_t),
                                      value, err);
    case PLUGIN_TASK:
        return switch_task(reader, err);
    case PLUGIN_RTT:
        reader->progress.reads_rtt = value > 0;
        buffer_append(&reader->rtt, data, value);
        return buffer_status(&reader->rtt, err);
    default:
        return damaged(err);
    }
}

/* The bytes that follow a record's first word, without padding. False if there cannot be so many.
 */
static bool size_of_data(enum plugin_record kind, uint32_t value, size_t *size)
{
    switch (kind) {
    case PLUGIN_DEFINE:
        *size = sizeof(uint64_t) + value;
        return value > 0 && value <= PLUGIN_MAX_BLOCK_LENGTH;
    case PLUGIN_RTT:
    case PLUGIN_MEMORY:
        *size = (kind == PLUGIN_MEMORY ? sizeof(uint64_t) : 0) + value;
        return value <= PLUGIN_MAX_BYTES;
    case PLUGIN_STORE:
    case PLUGIN_LOAD:
        *size = WORD;
        return true;
    default:
        *size = kind == PLUGIN_CLOCK ? sizeof(struct plugin_clock) : 0;
        return true;
    }
}

/* Takes the records of kind PLUGIN_RUN that `data` begins with, and gives their size. */
static enum status take_runs(struct plugin_reader *reader, const uint8_t *data, size_t size,
                             size_t *taken, struct error *err)
{
    uint32_t numbers[BATCH_SIZE];
    size_t most = size / WORD < BATCH_SIZE ? size / WORD : BATCH_SIZE;
    size_t count = 0;
    for (; count < most && (word_at(data + count * WORD) & KIND_MASK) == PLUGIN_RUN; count++)
        numbers[count] = word_at(data + count * WORD) >> PLUGIN_KIND_BITS;
    *taken = count * WORD;
    return flow_run_blocks(reader->flow, numbers, count, err);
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
            status = take_runs(reader, next, left, &record_size, err);
        } else {
            size_t data_size;
            if (!size_of_data(kind, value, &data_size))
                return damaged(err);
            record_size += (data_size + WORD - 1) / WORD * WORD;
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
    buffer_free(&reader->rtt);
    buffer_free(&reader->unread);
}
