/*
 * The flight recorder: with no transport, the newest packets and records take the place of the
 * oldest. The block begins as tables do, so whatever fetches, dumps or clears those serves it too.
 * All that a reader needs is in the block at every moment, where it outlasts a reset.
 */
#include "recorder.h"
#include "tables.h"
#include "tasks.h"

/* What follows a trigger may fill an eighth of the memory. */
#define AFTER_TRIGGER_SHIFT 3
#define SERIES_PER_RING 4u

FWPROF_SMALL static void rearm(struct fwprof_packets *packets)
{
    volatile struct fwprof_flight_header *header = packets->flight;
    header->state = FWPROF_FLIGHT_FROZEN;
    header->tables.clear_request = header->tables.clears = 0;
    fwprof_recorder_close();
    for (volatile uint32_t *packet = packets->first; packet != packets->after;
         packet += packets->size)
        *packet = 0;
    header->tail = header->head = 0;
    packets->drop_samples = true;
    packets->until_renewal = 0;
    header->state = 0;
}

FWPROF_SMALL void fwprof_flight_freeze(void)
{
    volatile struct fwprof_flight_header *header = fwprof_packets.flight;
    if (header->state) {
        header->state |= FWPROF_FLIGHT_FROZEN;
        fwprof_recorder_seal();
    }
}

FWPROF_SMALL bool fwprof_flight_admit(uint32_t words)
{
    struct fwprof_packets *packets = &fwprof_packets;
    volatile struct fwprof_flight_header *header = packets->flight;
    if (fwprof_root.pause_reasons)
        return false;
    if (header->tables.clear_request | header->tables.clears)
        rearm(packets);
    if (header->state == FWPROF_FLIGHT_TRIGGERED && (packets->after_trigger -= (int32_t)words) < 0)
        fwprof_flight_freeze();
    return !(header->state & FWPROF_FLIGHT_FROZEN);
}

/* The header gives up the oldest records before they are written over. */
FWPROF_SMALL static bool drop_oldest(void)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    struct fwprof_packets *packets = &fwprof_packets;
    volatile struct fwprof_flight_header *header = packets->flight;
    if (!fwprof_flight_admit(0))
        return false;
    if (packets->drop_samples) {
        packets->drop_samples = false;
        sampler->head = sampler->tail = sampler->counted = sampler->start;
        packets->series = UINT32_MAX / 2;
    }
    fwprof_flight_end_sample();
    while (fwprof_ring_free() < 2 * sampler->reserve && sampler->tail != sampler->head) {
        uint32_t *tail = sampler->tail;
        uint32_t word = *tail++;
        if ((word & 3) == FWPROF_RECORD_LONG)
            tail += word >> 16;
        else
            tail += (word & FWPROF_RECORD_FORM_MASK) == FWPROF_RECORD_CONTEXT;
        sampler->tail = tail < sampler->end ? tail : tail - (sampler->end - sampler->start);
    }
    header->tail = (uint32_t)(sampler->tail - sampler->start);
    return false;
}

/*
 * Shows a reader the new records. A stack depends on the ones before it, and a task's name is sent
 * once, so both start anew several times in each round of the ring.
 */
FWPROF_SMALL void fwprof_flight_end_sample(void)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    struct fwprof_packets *packets = &fwprof_packets;
    volatile struct fwprof_flight_header *header = packets->flight;
    if (packets->drop_samples)
        return;
    uint32_t words = fwprof_ring_count(sampler->start + header->head);
    header->head = (uint32_t)(sampler->head - sampler->start);
    fwprof_flight_admit(words);
    packets->series += words;
    if (packets->series > sampler->mark / SERIES_PER_RING) {
        packets->series = sampler->until_whole = 0;
        sampler->sequence += FWPROF_FRAMES_PER_EPOCH;
    }
}

FWPROF_SMALL static bool admit_sample(const struct fwprof_event *event)
{
    (void)event;
    return fwprof_flight_admit(0) && !fwprof_packets.drop_samples;
}

static const struct fwprof_transport in_place = {NULL, admit_sample, drop_oldest, NULL};

FWPROF_INLINE void write_header(volatile struct fwprof_flight_header *header, uint32_t size,
                                uint32_t build)
{
    const struct fwprof_sampler *sampler = &fwprof_sampler;
    const struct fwprof_config *config = sampler->config;
    volatile struct fwprof_tables_header *tables = &header->tables;
    for (volatile uint32_t *word = &tables->magic; word != fwprof_packets.first; word++)
        *word = 0;
    tables->format = FWPROF_TABLES_FLIGHT | sizeof(uintptr_t) << 8 | FWPROF_TABLES_FLIGHT_VERSION;
    tables->size = size;
    tables->block_size = (uint32_t)config->memory_size;
    tables->clock_hz = config->clock_hz;
    tables->period = sampler->span;
    tables->runtime.address = (uint32_t)(uintptr_t)fwprof_encode;
    tables->runtime.address_high = fwprof_high_word((uintptr_t)fwprof_encode);
    if (!config->code_is_unreadable) {
        tables->format |= FWPROF_TABLES_HAS_CODE;
        tables->runtime.code = fwprof_code_word((uintptr_t)fwprof_encode);
    }
    header->build = build;
    header->stream = (uint32_t)config->core << 16 | (config->stacks ? FWPROF_HEADER_HAS_STACKS : 0);
    header->event_hz = sampler->event_hz;
    header->packet_size = fwprof_packets.size;
    header->packet_count = fwprof_packets.count;
    rearm(&fwprof_packets);
    tables->magic = FWPROF_TABLES_MAGIC;
}

FWPROF_SMALL enum fwprof_status fwprof_flight_open(volatile struct fwprof_flight_header *header,
                                                   uint32_t *end)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    struct fwprof_packets *packets = &fwprof_packets;
    uint32_t size = (uint32_t)((uintptr_t)end - (uintptr_t)header);
    if (size > FWPROF_TABLES_MAX_SIZE ||
        fwprof_ring_open(packets->after, (size_t)(end - packets->after)) != FWPROF_OK)
        return FWPROF_ERROR_NO_MEMORY;
    sampler->transport = &in_place;
    packets->flight = header;
    uintptr_t mark = (uintptr_t)&fwprof_build_mark;
    uint32_t build = (uint32_t)(mark * size + (uintptr_t)fwprof_encode);
    const uint32_t *note = (const uint32_t *)sampler->config->build_id_note;
    if (note)
        build += note[FWPROF_BUILD_ID_WORD];
    if (sampler->runs == 1 && header->tables.magic == FWPROF_TABLES_MAGIC &&
        header->build == build) {
        header->state |= FWPROF_FLIGHT_FROZEN | FWPROF_FLIGHT_WAS_RESET;
        packets->drop_samples = true;
    } else {
        write_header(header, size, build);
    }
    fwprof_root.gate = FWPROF_GATE_SHUT;
    fwprof_root.pause_reasons = 0;
    fwprof_root.header = &header->tables;
    fwprof_root.check = ~((uintptr_t)header + mark);
    return FWPROF_OK;
}

FWPROF_SMALL void(fwprof_trigger)(void)
{
    struct fwprof_packets *packets = &fwprof_packets;
    volatile struct fwprof_flight_header *header = packets->flight;
    uint64_t time;
    fwprof_recorder_note(FWPROF_TAG_TRIGGER, 0);
    if (!header || header->state)
        return;
    if (fwprof_recorder_time(&time))
        packets->since = (uint32_t)time;
    packets->after_trigger = (int32_t)((packets->after - packets->first) >> AFTER_TRIGGER_SHIFT);
    FWPROF_BARRIER();
    header->state = FWPROF_FLIGHT_TRIGGERED;
}

FWPROF_SMALL bool(fwprof_is_frozen)(void)
{
    volatile struct fwprof_flight_header *header = fwprof_packets.flight;
    if (!header)
        return false;
    fwprof_sampler.config->events->poll();
    return header->state & FWPROF_FLIGHT_FROZEN;
}
