#include "decode/events/flight.h"

#include "decode/events/packets.h"
#include "decode/stream/records.h"

enum {
    WORD = sizeof(uint32_t),
    HEADER_WORDS = sizeof(struct fwprof_flight_header) / WORD,
};

#define FIELD(tables, name) word_at(tables, offsetof(struct fwprof_flight_header, name) / WORD)

/* Places and sizes are in words. */
struct flight {
    const struct tables *tables;
    size_t packet_size;
    size_t packet_count;
    size_t ring;
    size_t ring_size;
    VECTOR(uint32_t) words; /* The ring's records, the oldest first. */
    struct stream_records records;
    struct packet_reader packets;
};

static uint32_t word_at(const struct tables *tables, size_t index)
{
    return (uint32_t)bytes_load(tables->data + WORD * index, WORD, tables->big_endian);
}

/* How many of so many words, from that one on, have come. */
static size_t words_present(const struct tables *tables, size_t from, size_t count)
{
    for (size_t i = 0; tables->present && i < count; i++)
        if (!tables->present[from + i])
            return i;
    return count;
}

bool flight_is_frozen(const struct tables *tables)
{
    return FIELD(tables, state) & FWPROF_FLIGHT_FROZEN;
}

static enum status lay_out(struct flight *flight, struct error *err)
{
    const struct tables *tables = flight->tables;
    if (words_present(tables, 0, HEADER_WORDS) < HEADER_WORDS)
        return error_set(err, "the first lines of the flight recorder's dump are missing or "
                              "damaged; dump again");
    uint64_t size = tables->header.size / WORD;
    flight->packet_size = FIELD(tables, packet_size);
    flight->packet_count = FIELD(tables, packet_count);
    uint64_t ring = HEADER_WORDS + (uint64_t)flight->packet_size * flight->packet_count;
    if (flight->packet_size <= FWPROF_PACKET_HEAD_WORDS ||
        flight->packet_size > PACKET_MAX_BYTES / WORD || flight->packet_count == 0 ||
        ring >= size || FIELD(tables, head) >= size - ring || FIELD(tables, tail) >= size - ring ||
        FIELD(tables, event_hz) == 0)
        return error_set(err, "the flight recorder's header is garbage; something has written "
                              "over the profiler's block");
    flight->ring = (size_t)ring;
    flight->ring_size = (size_t)(size - ring);
    return STATUS_OK;
}

/* Where the packet lies, or 0 if it is unused or its first words are missing. */
static size_t find_packet(const struct flight *flight, size_t index)
{
    size_t at = HEADER_WORDS + index % flight->packet_count * flight->packet_size;
    bool is_there =
        words_present(flight->tables, at, FWPROF_PACKET_HEAD_WORDS) == FWPROF_PACKET_HEAD_WORDS;
    return is_there && word_at(flight->tables, at) & FWPROF_PACKET_VALID ? at : 0;
}

static uint64_t time_of_packet(const struct flight *flight, size_t at)
{
    return (uint64_t)(word_at(flight->tables, at + FWPROF_PACKET_TIME_HIGH) & 0xffff) << 32 |
           word_at(flight->tables, at + FWPROF_PACKET_TIME);
}

/* The oldest packet comes after the one place where the serial numbers step back. */
static size_t find_oldest(const struct flight *flight)
{
    size_t oldest = 0;
    uint32_t last = 0;
    bool has_last = false;
    for (size_t index = 0; index < flight->packet_count; index++) {
        size_t at = find_packet(flight, index);
        if (!at)
            continue;
        uint32_t serial = word_at(flight->tables, at) >> FWPROF_PACKET_SERIAL_SHIFT;
        if (!has_last || (uint16_t)(serial - last) > flight->packet_count)
            oldest = index;
        last = serial;
        has_last = true;
    }
    return oldest;
}

/* Passes over the packets whose names have been written over. Gives how many. */
static size_t count_unreadable(const struct flight *flight, size_t oldest)
{
    size_t count = 0;
    for (; count < flight->packet_count; count++) {
        size_t at = find_packet(flight, oldest + count);
        if (at && word_at(flight->tables, at) & FWPROF_PACKET_RENEWS)
            break;
    }
    return count;
}

static enum status copy_records(struct flight *flight, struct error *err)
{
    const struct tables *tables = flight->tables;
    size_t head = FIELD(tables, head);
    for (size_t at = FIELD(tables, tail); at != head && words_present(tables, flight->ring + at, 1);
         at = (at + 1) % flight->ring_size)
        if (!vector_push(&flight->words, word_at(tables, flight->ring + at)))
            return error_no_memory(err);
    return STATUS_OK;
}

/* Time 0 is the first event or the first sample that can be used, whichever is the earlier. */
static void set_origin(struct flight *flight, size_t first_packet)
{
    struct stream_timing *timing = &flight->records.timing;
    struct event_clock *clock = &timing->clock;
    event_clock_restart(clock, FIELD(flight->tables, event_hz), 0);
    if (first_packet)
        event_clock_extend(clock, time_of_packet(flight, first_packet), FWPROF_PACKET_TIME_BITS);
    stream_records_find_first_time(&flight->records, flight->words.items, flight->words.count);
    if (timing->has_next && event_clock_since_origin(clock, timing->next) < 0)
        clock->origin = timing->next;
    timing->has_next = false;
    timing->is_adrift = true;
}

static enum status read_packets(struct flight *flight, size_t first, size_t count,
                                struct error *err)
{
    const struct tables *tables = flight->tables;
    enum status status = STATUS_OK;
    for (size_t index = first; status == STATUS_OK && index < first + count; index++) {
        size_t at = find_packet(flight, index);
        size_t size = at ? word_at(tables, at) & 0xff : 0;
        /* One that is still open has no length, but its end is marked. */
        if (at && (size == 0 || size > flight->packet_size))
            size = flight->packet_size;
        size_t present = words_present(tables, at, size);
        status = packet_reader_read(&flight->packets, tables->data + WORD * at, WORD * present,
                                    present < size, err);
    }
    return status;
}

static enum status warn(const struct flight *flight, struct sink *sink, struct error *err)
{
    enum status status = packet_reader_warn(&flight->packets, err);
    if (status == STATUS_OK)
        status = stream_records_warn(&flight->records, err);
    if (status == STATUS_OK && FIELD(flight->tables, state) & FWPROF_FLIGHT_WAS_RESET)
        status = sink_warn(sink, err, "before-reset",
                           "this is from before the target's last reset, which froze the flight "
                           "recorder; `fwprof fetch --clear` or fwprof_clear starts it again");
    return status;
}

static enum status decode(struct flight *flight, struct sink *sink, struct error *err)
{
    const struct tables *tables = flight->tables;
    const struct fwprof_tables_header *header = &tables->header;
    struct stream_records *records = &flight->records;
    if (lay_out(flight, err) != STATUS_OK || copy_records(flight, err) != STATUS_OK)
        return STATUS_FAILED;
    uint64_t runtime = (uint64_t)header->runtime.address_high << 32 | header->runtime.address;
    stream_records_begin_run(records, FIELD(tables, stream) | FWPROF_WIRE_VERSION, runtime,
                             header->clock_hz);
    sink->meta->unit = UNIT_SAMPLES;
    sink->meta->rate = header->period ? (double)header->clock_hz / header->period : 0;
    flight->packets =
        (struct packet_reader){sink, &records->tasks, &records->timing.clock, records->core};

    size_t oldest = find_oldest(flight);
    size_t unreadable = count_unreadable(flight, oldest);
    size_t count = flight->packet_count - unreadable;
    set_origin(flight, count ? find_packet(flight, oldest + unreadable) : 0);
    enum status status =
        stream_records_read_all(records, flight->words.items, flight->words.count, err);
    if (status == STATUS_OK)
        status = read_packets(flight, oldest + unreadable, count, err);
    /* Samples go on in a hang, which has no events. A dump with holes may lack the last packet. */
    if (status == STATUS_OK && words_present(tables, 0, flight->ring) == flight->ring)
        status = packet_reader_confirm(&flight->packets, err);
    sink->meta->seconds = records->timing.clock.latest;
    return status == STATUS_OK ? warn(flight, sink, err) : status;
}

enum status flight_decode(const struct tables *tables, struct sink *sink, struct error *err)
{
    struct flight *flight = calloc(1, sizeof *flight);
    if (!flight)
        return error_no_memory(err);
    flight->tables = tables;
    stream_records_open(&flight->records, sink, 0);
    enum status status = decode(flight, sink, err);
    stream_records_close(&flight->records);
    vector_free(&flight->words);
    free(flight);
    return status;
}
