#include "rtt.h"

#include "fwprof_wire.h"
#include "memory.h"
#include "trace.h"

#include <string.h>

/* A channel has two pointers, to its name and its buffer, and then these words. */
enum {
    SIZE_PLACE = 0,
    WRITE_PLACE = 4,
    READ_PLACE = 8,
    WORDS_SIZE = 16,
};

enum {
    WORD = sizeof(uint32_t),
    COUNT_PLACE = 16,
    HEADER_SIZE = 24,
    MAX_CHANNELS = 32,
    /* For the firmware to begin reading, in nanoseconds. */
    PATIENCE = 100000000,
    PATIENCE_WHEN_HALF_FULL = 16000000,
    USUAL_INSTRUCTION_TIME = 32,
};

struct reading {
    enum {
        NO_DATA_YET,
        WAITING,
        READING,
        LEFT_TO_FIRMWARE
    } state;
    uint64_t data_came_at;
    uint64_t read_last;
};

static struct reading readings[FWPROF_MAX_CORES];

static bool may_read(struct reading *reading, uint64_t read, uint64_t written, uint64_t size,
                     const struct plugin_clock *clock, bool last)
{
    uint64_t now = clock->instructions * USUAL_INSTRUCTION_TIME + clock->slept;
    /* The runtime itself only ever sets it to 0. */
    if (read != reading->read_last && read != 0) {
        reading->state = LEFT_TO_FIRMWARE;
        trace_record(PLUGIN_RTT, 0);
    } else if (reading->state == NO_DATA_YET && written) {
        reading->state = WAITING;
        reading->data_came_at = now;
    }
    uint64_t patience = written > size / 2 ? PATIENCE_WHEN_HALF_FULL : PATIENCE;
    if (reading->state == WAITING && (last || now - reading->data_came_at > patience))
        reading->state = READING;
    return reading->state == READING;
}

static uint64_t find_channel(uint64_t block, size_t pointer_size, unsigned core)
{
    uint64_t count = memory_number(core, block + COUNT_PLACE, WORD);
    for (uint64_t i = 0; i < count && i < MAX_CHANNELS; i++) {
        uint64_t channel = block + HEADER_SIZE + i * (2 * pointer_size + WORDS_SIZE);
        uint64_t name = memory_number(core, channel, pointer_size);
        char text[sizeof FWPROF_WIRE_RTT_CHANNEL];
        if (name && memory_read(core, name, text, sizeof text) &&
            memcmp(text, FWPROF_WIRE_RTT_CHANNEL, sizeof text) == 0)
            return channel;
    }
    return 0;
}

static void poll_one(const struct plugin_settings *settings, size_t index, unsigned core,
                     const struct plugin_clock *clock, bool last)
{
    size_t pointer_size = settings->pointer_size;
    struct reading *reading = &readings[index];
    if (reading->state == LEFT_TO_FIRMWARE)
        return;
    uint64_t block =
        memory_number(core, settings->rtt_pointer + index * pointer_size, pointer_size);
    uint64_t channel = block ? find_channel(block, pointer_size, core) : 0;
    if (!channel)
        return;
    uint64_t words = channel + 2 * pointer_size;
    uint64_t buffer = memory_number(core, channel + pointer_size, pointer_size);
    uint64_t size = memory_number(core, words + SIZE_PLACE, WORD);
    uint64_t written = memory_number(core, words + WRITE_PLACE, WORD);
    uint64_t read = memory_number(core, words + READ_PLACE, WORD);
    if (!may_read(reading, read, written, size, clock, last))
        return;
    while (read != written && read < size && written < size) {
        uint8_t data[PLUGIN_MAX_BYTES];
        uint64_t count = (written > read ? written : size) - read;
        count = count < sizeof data ? count : sizeof data;
        if (!memory_read(core, buffer + read, data, count))
            return;
        read = (read + count) % size;
        if (!memory_write_word(core, words + READ_PLACE, (uint32_t)read))
            return;
        reading->read_last = read;
        trace_record(PLUGIN_RTT, (uint32_t)count);
        trace_data(data, count);
    }
}

void rtt_poll(const struct plugin_settings *settings, unsigned core,
              const struct plugin_clock *clock, bool last)
{
    for (size_t i = 0; i == 0 || (i < settings->rtt_count && i < FWPROF_MAX_CORES); i++)
        poll_one(settings, i, core, clock, last);
}
