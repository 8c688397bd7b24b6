/* Joins the recorder to the rest: its share of the block, the samples' times, and its frames. */
#include "recorder.h"
#include "tables.h"
#include "tasks.h"

#define FEWEST_WORDS 90u
/* Four frames' payloads, where fwprof_read is given 256 bytes. */
#define LARGEST_PACKET 244u
#define SMALLEST_PACKET 30u
#define FEWEST_PACKETS 5u
/* Names are repeated after so many, and each second. */
#define RENEWAL_WORDS 8192
#define TIME_RECORD_WORDS 3u
#define NARROWEST_CLOCK 8u
/* Longer than a tick of a 32 kHz clock takes on any CPU. */
#define CLOCK_CHECK_READS 200000u
/* A packet waits for an eighth of a second at most. */
#define WAITING_SHIFT 3
/* Where both wait for the wire, samples get one frame in so many. */
#define FRAMES_PER_TURN 4u

FWPROF_INLINE enum fwprof_status set_clock(struct fwprof_recorder_state *recorder,
                                           struct fwprof_packets_state *packets,
                                           const struct fwprof_config *config)
{
    const struct fwprof_clock *clock = config->clock;
    enum fwprof_status failure = FWPROF_ERROR_BAD_CLOCK;
    unsigned absent_bits = 32 - FWPROF_PORT_CLOCK_BITS;
    uint32_t hz = clock ? clock->hz : config->clock_hz;
    /* Where there is nothing to capture or to count, a fast path touches a word that is spare. */
    recorder->capture = &packets->spare;
    packets->direction = 1;
    packets->fast = UINTPTR_MAX;
    if (clock && (clock->counter || clock->read)) {
        absent_bits = clock->bits ? 32u - clock->bits : 0;
        packets->direction -= 2u * clock->counts_down;
        recorder->counter = clock->counter;
        if (!clock->counter) {
            packets->fast = 0;
            recorder->counter = &packets->spare;
            packets->read = clock->read;
        } else if (clock->capture) {
            recorder->capture = clock->capture;
#if FWPROF_EVENT_STEP > 1
            /* That assembly captures only where it finds no room. */
            packets->fast = 0;
#endif
        }
    } else {
        failure = FWPROF_ERROR_NO_CLOCK;
        fwprof_port_clock_start();
#if defined(FWPROF_PORT_CLOCK_REGISTER)
        recorder->counter = FWPROF_PORT_CLOCK_REGISTER;
#elif defined(FWPROF_EVENTS_IN_ASSEMBLY)
        return failure;
#endif
    }
    if (absent_bits > 32 - NARROWEST_CLOCK || !hz ||
        (config->timer && hz >> (31 - absent_bits) >= config->rate_hz))
        return FWPROF_ERROR_BAD_CLOCK;
    packets->mask = UINT32_MAX >> absent_bits;
    recorder->step = packets->direction * FWPROF_EVENT_STEP;
    recorder->multiplier = RECORDER_MULTIPLIER;
    fwprof_sampler.time_base = hz;
    for (uint32_t tries = 0; tries < CLOCK_CHECK_READS; tries++) {
        uint32_t now = fwprof_recorder_clock(recorder, packets);
        bool has_moved = tries && now != recorder->last;
        recorder->last = packets->base = now;
        if (!has_moved)
            continue;
#ifdef FWPROF_SEVERAL_CORES
        fwprof_cores_share_time(recorder, packets);
#endif
        return FWPROF_OK;
    }
    return failure;
}

FWPROF_SMALL enum fwprof_status fwprof_events_open(uint32_t *memory, size_t share, unsigned least)
{
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    struct fwprof_packets_state *packets = &fwprof_packets;
    for (size_t i = 0; i < sizeof *packets; i++)
        ((volatile uint8_t *)packets)[i] = 0;
    recorder->counter = NULL;
    recorder->at = recorder->end = recorder->limit = NULL;
    if (share < FEWEST_WORDS)
        return FWPROF_ERROR_NO_MEMORY;
    if (!fwprof_port_is_privileged())
        return FWPROF_ERROR_UNPRIVILEGED;
    uint32_t size = LARGEST_PACKET;
    while (size > SMALLEST_PACKET && least * size > share)
        size /= 2;
    packets->size = size;
    packets->renewal = RENEWAL_WORDS;
    packets->packet = packets->first = packets->sending = memory;
    for (; share >= size; share -= size, memory += size)
        packets->count++;
    packets->after = memory;
    packets->flags = FWPROF_PACKET_VALID;
    packets->time = FWPROF_NO_TIME + 1;
    fwprof_sampler.reserve += TIME_RECORD_WORDS;
    return set_clock(recorder, packets, fwprof_sampler.config);
}

FWPROF_SMALL enum fwprof_status fwprof_events_open_stream(uint32_t *memory, size_t words)
{
    const struct fwprof_config *config = fwprof_sampler.config;
    if (!config->transport)
        return FWPROF_ERROR_NO_TRANSPORT;
    enum fwprof_status status = fwprof_events_open(memory, words / 2, FEWEST_PACKETS);
    if (status != FWPROF_OK)
        return status;
    uint32_t *rest = fwprof_packets.after;
    return (config->tables ? config->tables->open
                           : config->transport->open)(rest, (size_t)(memory + words - rest));
}

FWPROF_NO_HOOKS static void switch_with_tables(struct fwprof_task *task)
{
    fwprof_sampler.config->tables->task_switch(task);
    fwprof_record_switch(task);
}

/* Begins a packet, if none is open, and tells the host how far the time has come. */
FWPROF_SMALL static void fwprof_note_time(void)
{
    fwprof_recorder_note(FWPROF_TAG_NOTHING | CODE_OPTIONAL, 0);
}

FWPROF_SMALL static void start(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    sampler->task_switched = sampler->task_switched ? switch_with_tables : fwprof_record_switch;
    fwprof_packets.until_renewal = 0;
    fwprof_recorder.record = fwprof_recorder_record;
    FWPROF_BARRIER();
    fwprof_recorder.gate = RECORDER_OPEN;
    fwprof_note_time();
}

FWPROF_SMALL uint64_t fwprof_events_poll(void)
{
    struct fwprof_packets_state *packets = &fwprof_packets;
    const struct fwprof_flight *flight = packets->flight;
    if (flight)
        flight->admit(0);
    uint64_t time = fwprof_recorder_time();
    if (time == FWPROF_NO_TIME)
        return time;
    if (!flight && (uint32_t)time - packets->renewed >= fwprof_sampler.time_base) {
        packets->renewed = (uint32_t)time;
        packets->until_renewal = 0;
    }
    if ((uint32_t)time - packets->since < fwprof_sampler.time_base >> WAITING_SHIFT)
        return time;
    if (flight) {
        flight->freeze();
    } else if (packets->closed == packets->sent) {
        fwprof_recorder_close();
        fwprof_note_time();
    }
    return time;
}

FWPROF_SMALL static bool flush(void)
{
    struct fwprof_packets_state *packets = &fwprof_packets;
    bool may_close = fwprof_events_poll() != FWPROF_NO_TIME && !packets->flight;
    if (fwprof_sampler.state != FWPROF_RUNNING && fwprof_recorder.gate != RECORDER_OFF) {
        fwprof_note_time();
        fwprof_recorder.gate = RECORDER_OFF;
        packets->flags |= FWPROF_PACKET_RESUMES;
        may_close = fwprof_sampler.flush_wanted = true;
    }
    if (may_close)
        fwprof_recorder_close();
    return !packets->draining;
}

FWPROF_SMALL static void begin_sample(void)
{
    struct fwprof_packets_state *packets = &fwprof_packets;
    packets->in_sample = true;
    packets->kept_sample = false;
    packets->sample_sequence = fwprof_sampler.sequence;
    packets->sample_time = fwprof_events_poll();
}

FWPROF_SMALL static void stamp_sample(void)
{
    struct fwprof_packets_state *packets = &fwprof_packets;
    if (packets->sample_time == FWPROF_NO_TIME)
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

/* Shows on the timeline that the profiler has had the CPU, if it did anything with it. */
FWPROF_SMALL static void fwprof_note_work(bool did_any, uint64_t began)
{
    if (did_any && began != FWPROF_NO_TIME)
        fwprof_recorder_note(FWPROF_TAG_PROFILER | CODE_OPTIONAL,
                             (uint32_t)(fwprof_recorder_time() - began));
}

FWPROF_SMALL static void end_sample(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_packets_state *packets = &fwprof_packets;
    /* No fast path can give a sample its time. */
    sampler->limit = sampler->task_limit = NULL;
    if (packets->flight) {
        packets->flight->end_sample();
    } else {
        if (packets->closed != packets->sent && sampler->transport->flush && !sampler->busy)
            sampler->transport->flush();
        fwprof_note_work(packets->kept_sample || packets->sample_sequence != sampler->sequence,
                         packets->sample_time);
    }
    packets->in_sample = false;
}

/* The timer does this as a rule. An event does it only before the memory would fill. */
FWPROF_SMALL void fwprof_events_drain(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_packets_state *packets = &fwprof_packets;
    void (*send)(void) = sampler->transport->flush;
    uintptr_t state = fwprof_port_mask();
    bool is_free = send && !sampler->busy && !packets->in_sample;
    if (is_free)
        sampler->busy = packets->draining = true;
    fwprof_port_unmask(state);
    if (!is_free)
        return;
    uint32_t sequence = sampler->sequence;
    uint64_t began = fwprof_recorder_time();
    send();
    fwprof_note_work(sequence != sampler->sequence, began);
    sampler->busy = packets->draining = false;
}

#ifdef FWPROF_EVENTS_IN_ASSEMBLY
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
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_packets_state *packets = &fwprof_packets;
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
    frame[words] = FWPROF_SIGN(fwprof_copy_checked(check, frame, packet + taken, words));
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

#define EVENTS(open)                                                                    \
    {                                                                                   \
        open, start, flush, fwprof_events_poll, begin_sample, stamp_sample, end_sample, \
            fwprof_encode_events, fwprof_event_forget,                                  \
    }

const struct fwprof_events fwprof_events = EVENTS(fwprof_events_open_any);
const struct fwprof_events fwprof_streamed_events = EVENTS(fwprof_events_open_stream);
