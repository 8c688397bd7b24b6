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
#define FEWEST_PACKETS 16u
/* With no timer, the ring of samples is never used. */
#define LEAST_RING_WORDS 32u

static struct {
    volatile struct fwprof_flight_header *header; /* Valid where the recorder has `flight`. */
    int32_t after_trigger;                        /* Words that may still be written. */
    uint32_t series; /* Words of samples since all was last said anew. */
    volatile bool drop_samples;
} flight;

FWPROF_SMALL static void rearm(struct fwprof_recorder_state *recorder)
{
    volatile struct fwprof_flight_header *header = flight.header;
    header->state = FWPROF_FLIGHT_FROZEN;
    header->tables.clear_request = header->tables.clears = 0;
    fwprof_recorder_close();
    for (volatile uint32_t *packet = recorder->first; packet != recorder->after;
         packet += recorder->size)
        *packet = 0;
    header->tail = header->head = 0;
    flight.drop_samples = true;
    recorder->until_renewal = 0;
    recorder->lost = 0;
    header->state = 0;
}

FWPROF_SMALL static void freeze(void)
{
    volatile struct fwprof_flight_header *header = flight.header;
    if (header->state) {
        header->state |= FWPROF_FLIGHT_FROZEN;
        fwprof_recorder.end = fwprof_recorder.limit = NULL;
    }
}

FWPROF_SMALL static bool admit(uint32_t words)
{
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    volatile struct fwprof_flight_header *header = flight.header;
    if (fwprof_root.pause_reasons)
        return false;
    if ((header->tables.clear_request | header->tables.clears) && fwprof_port_is_privileged())
        rearm(recorder);
    if (header->state == FWPROF_FLIGHT_TRIGGERED && (flight.after_trigger -= (int32_t)words) < 0)
        freeze();
    return !(header->state & FWPROF_FLIGHT_FROZEN);
}

FWPROF_SMALL static uint64_t poll(void)
{
    admit(0);
    uint64_t time = fwprof_recorder_time();
    if (time != FWPROF_NO_TIME && fwprof_recorder_has_waited(time))
        freeze();
    return time;
}

/*
 * Shows a reader the new records. A stack depends on the ones before it, and a task's name is sent
 * once, so both start anew several times in each round of the ring.
 */
FWPROF_SMALL static void end_sample(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    volatile struct fwprof_flight_header *header = flight.header;
    if (flight.drop_samples)
        return;
    uint32_t words = fwprof_ring_count(sampler->start + header->head);
    header->head = (uint32_t)(sampler->head - sampler->start);
    admit(words);
    flight.series += words;
    if (flight.series > sampler->mark / SERIES_PER_RING) {
        flight.series = sampler->until_whole = 0;
        sampler->sequence += FWPROF_FRAMES_PER_EPOCH;
    }
}

/* The header gives up the oldest records before they are written over. */
FWPROF_SMALL static bool drop_oldest(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    volatile struct fwprof_flight_header *header = flight.header;
    if (!admit(0))
        return false;
    if (flight.drop_samples) {
        flight.drop_samples = false;
        sampler->head = sampler->tail = sampler->counted = sampler->start;
        flight.series = UINT32_MAX / 2;
    }
    end_sample();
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

FWPROF_SMALL static bool admit_sample(const struct fwprof_event *event)
{
    (void)event;
    return admit(0) && !flight.drop_samples;
}

static const struct fwprof_transport in_place = {NULL, admit_sample, drop_oldest, NULL};
static const struct fwprof_flight operations = {admit, poll, end_sample};

FWPROF_INLINE void write_header(volatile struct fwprof_flight_header *header, uint32_t size,
                                uint32_t build)
{
    const struct fwprof_sampler_state *sampler = &fwprof_sampler;
    const struct fwprof_config *config = sampler->config;
    volatile struct fwprof_tables_header *tables = &header->tables;
    for (volatile uint32_t *word = &tables->magic; word != fwprof_recorder.first; word++)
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
    header->stream =
        (uint32_t)config->core << 16 | (sampler->header_flags & FWPROF_HEADER_HAS_STACKS);
    header->event_hz = sampler->time_base;
    header->packet_size = fwprof_recorder.size;
    header->packet_count = fwprof_recorder.count;
    rearm(&fwprof_recorder);
    tables->magic = FWPROF_TABLES_MAGIC;
}

FWPROF_SMALL enum fwprof_status fwprof_events_open_any(uint32_t *memory, size_t words)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    if (sampler->transport || sampler->config->tables)
        return fwprof_events_open_stream(memory, words);
    volatile struct fwprof_flight_header *header = (struct fwprof_flight_header *)memory;
    size_t share = words - sizeof *header / sizeof *memory;
    share = sampler->config->timer ? share / 2 : share - LEAST_RING_WORDS - sampler->reserve;
    if (share > words || words > FWPROF_TABLES_MAX_SIZE / sizeof *memory)
        return FWPROF_ERROR_NO_MEMORY;
    enum fwprof_status status =
        fwprof_events_open((uint32_t *)(uintptr_t)(header + 1), share, FEWEST_PACKETS);
    if (status == FWPROF_OK)
        status = fwprof_ring_open(recorder->after, (size_t)(memory + words - recorder->after));
    if (status != FWPROF_OK)
        return status;
    if (share / SERIES_PER_RING < (size_t)recorder->renewal)
        recorder->renewal = (int32_t)(share / SERIES_PER_RING);
    sampler->transport = &in_place;
    recorder->flight = &operations;
    flight.header = header;
    uint32_t size = (uint32_t)(words * sizeof *memory);
    uintptr_t mark = (uintptr_t)&fwprof_build_mark;
    uint32_t build = (uint32_t)(mark * size + (uintptr_t)fwprof_encode);
    const uint32_t *note = (const uint32_t *)sampler->config->build_id_note;
    if (note)
        build += note[FWPROF_BUILD_ID_WORD];
    if (sampler->runs == 1 && header->tables.magic == FWPROF_TABLES_MAGIC &&
        header->build == build) {
        header->state |= FWPROF_FLIGHT_FROZEN | FWPROF_FLIGHT_WAS_RESET;
        flight.drop_samples = true;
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
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    volatile struct fwprof_flight_header *header = flight.header;
    fwprof_record_slowly(0, 0, FWPROF_TAG_TRIGGER, 0);
    if (!recorder->flight || header->state)
        return;
    recorder->since = (uint32_t)recorder->time;
    flight.after_trigger = (int32_t)((recorder->after - recorder->first) >> AFTER_TRIGGER_SHIFT);
    FWPROF_BARRIER();
    header->state = FWPROF_FLIGHT_TRIGGERED;
}

FWPROF_SMALL bool(fwprof_is_frozen)(void)
{
    if (!fwprof_recorder.flight)
        return false;
    fwprof_sampler.config->events->poll();
    return flight.header->state & FWPROF_FLIGHT_FROZEN;
}
