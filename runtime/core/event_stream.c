/* Joins the recorder to the rest: its share of the block, the samples' times, and its frames. */
#include "recorder.h"
#include "tables.h"
#include "tasks.h"

#define FEWEST_WORDS 200u
/* Two frames' payloads, where fwprof_read is given 256 bytes. */
#define LARGEST_PACKET 122u
#define SMALLEST_PACKET 30u
#define RENEWAL_WORDS 2048u
#define TIME_RECORD_WORDS 3u
#define NARROWEST_CLOCK 8u
/* Longer than a tick of a 32 kHz clock takes on any CPU. */
#define CLOCK_CHECK_READS 200000u
/* A packet waits for an eighth of a second at most. */
#define WAITING_SHIFT 3
/* Where both wait for the wire, samples get one frame in so many. */
#define FRAMES_PER_TURN 4u

FWPROF_INLINE enum fwprof_status set_clock(struct fwprof_recorder *recorder,
                                           struct fwprof_packets *packets,
                                           const struct fwprof_config *config)
{
    const struct fwprof_clock *clock = config->clock;
    unsigned bits = FWPROF_PORT_CLOCK_BITS;
    uint32_t hz = clock ? clock->hz : config->clock_hz;
    bool is_given = clock && (clock->counter || clock->read);
    /* Where there is nothing to capture or to count, a fast path touches a word that is spare. */
    recorder->capture = &packets->spare;
    if (is_given) {
        bits = clock->bits ? clock->bits : 32;
        recorder->flip = clock->counts_down ? UINT32_MAX : 0;
        recorder->counter = clock->counter;
        if (clock->capture)
            recorder->capture = clock->capture;
        if (!clock->counter) {
            recorder->counter = &packets->spare;
            packets->read = clock->read;
        }
    } else {
        fwprof_port_clock_start();
#ifdef FWPROF_PORT_CLOCK_REGISTER
        recorder->counter = FWPROF_PORT_CLOCK_REGISTER;
#endif
    }
    if (bits < NARROWEST_CLOCK || bits > 32 || !hz ||
        (config->timer && hz >> (bits - 1) >= config->rate_hz))
        return FWPROF_ERROR_BAD_CLOCK;
    packets->mask = UINT32_MAX >> (32 - bits);
    fwprof_sampler.event_hz = hz;
    recorder->last = packets->base = fwprof_recorder_clock();
    for (uint32_t tries = CLOCK_CHECK_READS; tries; tries--)
        if (fwprof_recorder_clock() != packets->base)
            return FWPROF_OK;
    return is_given ? FWPROF_ERROR_BAD_CLOCK : FWPROF_ERROR_NO_CLOCK;
}

FWPROF_SMALL static void zero(volatile void *from, const volatile void *to)
{
    for (volatile uint8_t *byte = (volatile uint8_t *)from; byte != to; byte++)
        *byte = 0;
}

/* Packets take half of the words; or more, where no samples need the rest. */
FWPROF_SMALL static enum fwprof_status open_events(uint32_t *memory, size_t words)
{
    struct fwprof_packets *packets = &fwprof_packets;
    const struct fwprof_config *config = fwprof_sampler.config;
    const struct fwprof_transport *transport = config->transport;
    zero(&fwprof_recorder.record, fwprof_recorder.keys);
    zero(packets, packets + 1);
    if (words < FEWEST_WORDS)
        return FWPROF_ERROR_NO_MEMORY;
    if (!fwprof_port_is_privileged())
        return FWPROF_ERROR_UNPRIVILEGED;
    enum fwprof_status status = set_clock(&fwprof_recorder, packets, config);
    if (status != FWPROF_OK)
        return status;

    uint32_t *end = memory + words;
    uint32_t *at = memory + (transport ? 0 : sizeof *packets->flight / sizeof *memory);
    size_t share = (size_t)(end - at) / 2;
    if (!transport && !config->timer)
        share = (size_t)(end - at) - FEWEST_WORDS / 4;
    uint32_t size = LARGEST_PACKET;
    while (size > SMALLEST_PACKET && size << (transport ? 2 : 4) > share)
        size /= 2;
    packets->size = size;
    packets->renewal =
        (int32_t)(transport || share > 4 * RENEWAL_WORDS ? RENEWAL_WORDS : share / 4);
    packets->first = packets->next = packets->sending = at;
    for (; share >= size; share -= size, at += size)
        packets->count++;
    packets->after = at;
    packets->flags = FWPROF_PACKET_VALID;
    fwprof_sampler.reserve += TIME_RECORD_WORDS;
    if (!transport)
        return config->tables ? FWPROF_ERROR_NO_TRANSPORT
                              : fwprof_flight_open((struct fwprof_flight_header *)memory, end);
    return (config->tables ? config->tables->open : transport->open)(at, (size_t)(end - at));
}

FWPROF_NO_HOOKS static void switch_with_tables(struct fwprof_task *task)
{
    fwprof_tasks_switch(task);
    fwprof_record_switch(task);
}

FWPROF_SMALL static void start(void)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    sampler->task_switched = sampler->task_switched ? switch_with_tables : fwprof_record_switch;
    fwprof_packets.until_renewal = 0;
    fwprof_recorder.record = fwprof_recorder_record;
    FWPROF_BARRIER();
    fwprof_recorder.gate = RECORDER_OPEN;
    fwprof_recorder_note(FWPROF_TAG_NOTHING | CODE_OPTIONAL, 0);
}

FWPROF_SMALL void fwprof_events_poll(void)
{
    struct fwprof_packets *packets = &fwprof_packets;
    uint64_t time;
    if (packets->flight)
        fwprof_flight_admit(0);
    if (!fwprof_recorder_time(&time) ||
        (uint32_t)time - packets->since < fwprof_sampler.event_hz >> WAITING_SHIFT)
        return;
    if (packets->flight) {
        fwprof_flight_freeze();
    } else if (packets->closed == packets->sent) {
        fwprof_recorder_close();
        fwprof_recorder_note(FWPROF_TAG_NOTHING | CODE_OPTIONAL, 0);
    }
}

FWPROF_SMALL static bool flush(void)
{
    struct fwprof_packets *packets = &fwprof_packets;
    fwprof_events_poll();
    if (fwprof_sampler.state != FWPROF_RUNNING && fwprof_recorder.gate != RECORDER_OFF) {
        fwprof_recorder_note(FWPROF_TAG_NOTHING | CODE_OPTIONAL, 0);
        fwprof_recorder.gate = RECORDER_OFF;
        packets->flags |= FWPROF_PACKET_RESUMES;
        fwprof_sampler.flush_wanted = true;
    }
    if (!packets->flight || fwprof_recorder.gate == RECORDER_OFF)
        fwprof_recorder_close();
    return !packets->draining;
}

/* Shows on the timeline that the profiler has had the CPU since then. */
FWPROF_SMALL static void note_own_time(uint32_t began)
{
    uint64_t time;
    if (fwprof_recorder_time(&time))
        fwprof_recorder_note(FWPROF_TAG_PROFILER | CODE_OPTIONAL, (uint32_t)time - began);
}

/* The timer does this as a rule. An event does it only before the memory would fill. */
FWPROF_SMALL void fwprof_events_drain(void)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    struct fwprof_packets *packets = &fwprof_packets;
    void (*send)(void) = sampler->transport->flush;
    uintptr_t state = fwprof_port_mask();
    bool is_free = send && !sampler->busy && !packets->in_sample;
    if (is_free)
        sampler->busy = packets->draining = true;
    fwprof_port_unmask(state);
    if (!is_free)
        return;
    uint64_t began;
    uint32_t sequence = sampler->sequence;
    bool has_time = fwprof_recorder_time(&began);
    send();
    if (has_time && sequence != sampler->sequence)
        note_own_time((uint32_t)began);
    sampler->busy = packets->draining = false;
}

FWPROF_SMALL static void begin_sample(void)
{
    struct fwprof_packets *packets = &fwprof_packets;
    packets->in_sample = true;
    packets->kept_sample = false;
    packets->sample_sequence = fwprof_sampler.sequence;
    packets->has_sample_time = fwprof_recorder_time(&packets->sample_time);
    fwprof_events_poll();
}

FWPROF_SMALL static void stamp_sample(void)
{
    struct fwprof_packets *packets = &fwprof_packets;
    if (!packets->has_sample_time)
        return;
    packets->kept_sample = true;
    uint32_t high = (uint32_t)(packets->sample_time >> 32);
    bool is_whole = packets->stamped != high + 1;
    packets->stamped = high + 1;
    uint32_t *at = fwprof_ring_put(
        fwprof_sampler.head, FWPROF_RECORD_HEAD(FWPROF_RECORD_TIME, (uint8_t)high, 1 + is_whole));
    at = fwprof_ring_put(at, (uint32_t)packets->sample_time);
    fwprof_ring_publish(is_whole ? fwprof_ring_put(at, high) : at);
}

FWPROF_SMALL static void end_sample(void)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    struct fwprof_packets *packets = &fwprof_packets;
    /* No fast path can give a sample its time. */
    sampler->limit = sampler->task_limit = NULL;
    if (packets->flight) {
        fwprof_flight_end_sample();
    } else {
        if (packets->closed != packets->sent && sampler->transport->flush && !sampler->busy)
            sampler->transport->flush();
        if (packets->kept_sample ||
            (packets->has_sample_time && packets->sample_sequence != sampler->sequence))
            note_own_time((uint32_t)packets->sample_time);
    }
    packets->in_sample = false;
}

#if defined(FWPROF_PORT_RECORDS_EVENTS) && !defined(FWPROF_PORTABLE)
uint32_t fwprof_copy_checked(uint32_t check, uint32_t *to, const uint32_t *from, uint32_t count);
#else
FWPROF_NO_HOOKS __attribute__((noinline)) static uint32_t
fwprof_copy_checked(uint32_t check, uint32_t *to, const uint32_t *from, uint32_t count)
{
    const uint32_t *end = from + count;
    do
        check = fwprof_wire_check(check, *to++ = *from++);
    while (from != end);
    return check;
}
#endif

/* A frame holds a packet, or a part of one. */
FWPROF_SMALL static size_t fwprof_encode_events(uint32_t *frame, size_t room, uint32_t *least)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    struct fwprof_packets *packets = &fwprof_packets;
    uint32_t sequence = sampler->sequence;
    if (packets->closed == packets->sent) {
        if (!sampler->timer)
            fwprof_events_poll();
        return 0;
    }
    if (sequence % FWPROF_FRAMES_PER_HEADER == 0) {
        *least = 0;
        return 0;
    }
    if (sequence % FRAMES_PER_TURN == 0 && sampler->state == FWPROF_RUNNING &&
        fwprof_ring_count(sampler->next) >= *least)
        return 0;

    FWPROF_BARRIER();
    uint32_t *packet = packets->sending;
    uint32_t taken = packets->taken;
    uint32_t left = (uint8_t)*packet - taken;
    room -= FWPROF_FRAME_OVERHEAD_WORDS;
    uint32_t words = left < room ? left : (uint32_t)room;
    frame[0] = FWPROF_FRAME_MAGIC | FWPROF_FRAME_EVENTS << FWPROF_FRAME_KIND_SHIFT |
               words << FWPROF_FRAME_LENGTH_SHIFT;
    frame[1] = sequence << FWPROF_FRAME_SEQUENCE_SHIFT | (taken ? words : 0);
    sampler->sequence = sequence + 1;
    uint32_t check = fwprof_copy_checked(FWPROF_CHECK_SEED, frame, frame, FWPROF_FRAME_HEAD_WORDS);
    frame += FWPROF_FRAME_HEAD_WORDS;
    frame[words] = fwprof_copy_checked(check, frame, packet + taken, words);
    packets->taken = taken + words;
    if (words == left) {
        packets->taken = 0;
        packet += packets->size;
        packets->sending = packet == packets->after ? packets->first : packet;
        FWPROF_BARRIER();
        packets->sent++;
    }
    return words + FWPROF_FRAME_OVERHEAD_WORDS;
}

const struct fwprof_events fwprof_events = {
    open_events,         start,        flush,      fwprof_events_poll,
    begin_sample,        stamp_sample, end_sample, fwprof_encode_events,
    fwprof_event_forget,
};
