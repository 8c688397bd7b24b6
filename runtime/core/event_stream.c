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
#define CLOCK_CHECK_READS 0x30000u
/* Where both wait for the wire, samples get one frame in so many. */
#define FRAMES_PER_TURN 4u

typedef uint32_t __attribute__((may_alias)) any_word;

static const struct fwprof_clock cycle_counter = {
#ifdef FWPROF_PORT_CLOCK_REGISTER
    .counter = FWPROF_PORT_CLOCK_REGISTER,
#endif
    .bits = FWPROF_PORT_CLOCK_BITS,
};

FWPROF_INLINE enum fwprof_status set_clock(struct fwprof_recorder_state *recorder,
                                           struct fwprof_sampler_state *sampler)
{
    const struct fwprof_config *config = sampler->config;
    const struct fwprof_clock *clock = config->clock;
    enum fwprof_status failure = FWPROF_ERROR_BAD_CLOCK;
    uint32_t hz = sampler->time_base = clock ? clock->hz : config->clock_hz;
    if (!clock || !(clock->counter || clock->read)) {
        failure = FWPROF_ERROR_NO_CLOCK;
#if defined(FWPROF_EVENTS_IN_ASSEMBLY) && !defined(FWPROF_PORT_CLOCK_REGISTER)
        return failure;
#endif
        fwprof_port_clock_start();
        clock = &cycle_counter;
    }
    unsigned absent_bits = clock->bits ? 32u - clock->bits : 0;
    if (absent_bits > 32 - NARROWEST_CLOCK || !hz ||
        (config->timer && hz >> (31 - absent_bits) >= config->rate_hz))
        return FWPROF_ERROR_BAD_CLOCK;
    recorder->mask = UINT32_MAX >> absent_bits;
    recorder->direction = 1 - 2u * clock->counts_down;
    recorder->step = recorder->direction * FWPROF_EVENT_STEP;
    recorder->multiplier = RECORDER_MULTIPLIER;
    /* Where there is nothing to capture or to count, a fast path touches a word that is spare. */
    recorder->counter = recorder->capture = &recorder->spare;
    if (clock->counter) {
        recorder->counter = clock->counter;
        if (clock->capture)
            recorder->capture = clock->capture;
        /* The assembly that takes a step captures only where it finds no room. */
        if (FWPROF_EVENT_STEP == 1 || !clock->capture)
            recorder->fast = UINTPTR_MAX;
    } else {
        recorder->read = clock->read;
    }
#if !defined(FWPROF_EVENTS_IN_ASSEMBLY) && !defined(FWPROF_PORT_CLOCK_REGISTER)
    if (clock == &cycle_counter) {
        recorder->counter = NULL;
        recorder->fast = UINTPTR_MAX;
    }
#endif
    for (uint32_t tries = 0;; tries++) {
        uint32_t before = recorder->last;
        recorder->last = recorder->base = fwprof_recorder_clock(recorder);
        if (tries && recorder->last != before)
            break;
        if (tries == CLOCK_CHECK_READS)
            return failure;
    }
#ifdef FWPROF_SEVERAL_CORES
    fwprof_cores_share_time(recorder);
#endif
    return FWPROF_OK;
}

FWPROF_SMALL enum fwprof_status fwprof_events_open(uint32_t *memory, size_t share, unsigned least)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    FWPROF_OPAQUE(recorder);
    for (volatile any_word *word = (void *)recorder;
         word != (const volatile void *)&recorder->task;)
        *word++ = 0;
    if (share < FEWEST_WORDS)
        return FWPROF_ERROR_NO_MEMORY;
    if (!fwprof_port_is_privileged())
        return FWPROF_ERROR_UNPRIVILEGED;
    uint32_t size = 2 * LARGEST_PACKET;
#pragma GCC unroll 1
    do {
        size /= 2;
        recorder->count = fwprof_divide((uint32_t)share, size);
    } while (recorder->count < least && size > SMALLEST_PACKET);
    recorder->size = size;
    recorder->renewal = RENEWAL_WORDS;
    recorder->packet = recorder->first = recorder->sending = memory;
    recorder->after = memory + recorder->count * size;
    recorder->time = FWPROF_NO_TIME + 1;
    sampler->reserve += TIME_RECORD_WORDS;
    sampler->header_flags |= FWPROF_HEADER_HAS_EVENTS;
    return set_clock(recorder, sampler);
}

FWPROF_SMALL enum fwprof_status fwprof_events_open_stream(uint32_t *memory, size_t words)
{
    const struct fwprof_config *config = fwprof_sampler.config;
    if (!config->transport)
        return FWPROF_ERROR_NO_TRANSPORT;
    enum fwprof_status status = fwprof_events_open(memory, words / 2, FEWEST_PACKETS);
    if (status != FWPROF_OK)
        return status;
    uint32_t *rest = fwprof_recorder.after;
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
    fwprof_recorder_record(0, 0, FWPROF_TAG_NOTHING | CODE_OPTIONAL, 0);
}

/* Follows the clock through a silence, and ends a packet that has waited long. Gives the time. */
FWPROF_SMALL static uint64_t fwprof_events_poll(void)
{
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    if (recorder->flight)
        return recorder->flight->poll();
    uint64_t time = fwprof_recorder_time();
    if (time == FWPROF_NO_TIME)
        return time;
    if ((uint32_t)time - recorder->renewed >= fwprof_sampler.time_base) {
        recorder->renewed = (uint32_t)time;
        recorder->until_renewal = 0;
    }
    if (fwprof_recorder_has_waited(time) && recorder->closed == recorder->sent) {
        fwprof_recorder_close();
        fwprof_note_time();
    }
    return time;
}

FWPROF_SMALL static bool flush(void)
{
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    bool may_close = fwprof_events_poll() != FWPROF_NO_TIME && !recorder->flight;
    if (fwprof_sampler.state != FWPROF_RUNNING && recorder->gate != RECORDER_OFF) {
        fwprof_note_time();
        recorder->gate = RECORDER_OFF;
        recorder->flags |= FWPROF_PACKET_RESUMES;
        may_close = fwprof_sampler.flush_wanted = true;
    }
    if (may_close)
        fwprof_recorder_close();
    return !recorder->draining;
}

FWPROF_SMALL static void stamp_sample(void)
{
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    uint64_t time = recorder->sample_time;
    if (time == FWPROF_NO_TIME)
        return;
    uint32_t high = (uint32_t)(time >> 32);
    bool is_whole = recorder->stamped != high + 1;
    recorder->stamped = high + 1;
    uint32_t *at = fwprof_ring_put(
        fwprof_sampler.head, FWPROF_RECORD_HEAD(FWPROF_RECORD_TIME, (uint8_t)high, 1 + is_whole));
    at = fwprof_ring_put(at, (uint32_t)time);
    fwprof_ring_publish(is_whole ? fwprof_ring_put(at, high) : at);
}

/* Shows on the timeline that the profiler has had the CPU. */
FWPROF_SMALL static void fwprof_note_work(uint32_t began)
{
    fwprof_recorder_record(0, (uint32_t)fwprof_recorder_time() - began,
                           FWPROF_TAG_PROFILER | CODE_OPTIONAL, 0);
}

FWPROF_SMALL static void fwprof_take_timed_sample(struct fwprof_slow_sample *sample,
                                                  void (*record)(struct fwprof_slow_sample *))
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    uint32_t sequence = sampler->sequence;
    const uint32_t *head = sampler->head;
    recorder->in_sample = true;
    recorder->sample_time = fwprof_events_poll();
    record(sample);
    /* No fast path can give a sample its time. */
    sampler->limit = sampler->task_limit = NULL;
    if (recorder->flight) {
        recorder->flight->end_sample();
    } else {
        if (recorder->closed != recorder->sent && sampler->transport->flush && !sampler->busy)
            sampler->transport->flush();
        if (head != sampler->head || sequence != sampler->sequence)
            fwprof_note_work((uint32_t)recorder->sample_time);
    }
    recorder->in_sample = false;
}

/* The timer does this as a rule. An event does it only before the memory would fill. */
FWPROF_SMALL void fwprof_events_drain(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    void (*send)(void) = sampler->transport->flush;
    uintptr_t state = fwprof_port_mask();
    if (!send || sampler->busy || recorder->in_sample) {
        fwprof_port_unmask(state);
        return;
    }
    sampler->busy = recorder->draining = true;
    fwprof_port_unmask(state);
    uint32_t sequence = sampler->sequence;
    uint32_t began = (uint32_t)fwprof_recorder_time();
    send();
    if (sequence != sampler->sequence)
        fwprof_note_work(began);
    sampler->busy = recorder->draining = false;
}

/* Copies a payload to a frame whose head is written, and folds both into the check. */
#ifdef FWPROF_EVENTS_IN_ASSEMBLY
uint32_t fwprof_fill_frame(uint32_t check, uint32_t *frame, const uint32_t *from, uint32_t count);
#else
FWPROF_NO_HOOKS __attribute__((noinline)) static uint32_t
fwprof_fill_frame(uint32_t check, uint32_t *frame, const uint32_t *from, uint32_t count)
{
    const uint32_t *end = from + count;
    check = fwprof_wire_check(fwprof_wire_check(check, frame[0]), frame[1]);
    frame += FWPROF_FRAME_HEAD_WORDS;
    do
        check = fwprof_wire_check(check, *frame++ = *from++);
    while (from != end);
    return check;
}
#endif

/* A frame holds a packet, or a part of one. */
FWPROF_INLINE size_t encode_packet(struct fwprof_recorder_state *recorder, uint32_t *frame,
                                   size_t room)
{
    FWPROF_BARRIER();
    uint32_t *packet = recorder->sending;
    uint32_t taken = recorder->taken;
    uint32_t words = (uint8_t)*packet - taken;
    if (words > room - FWPROF_FRAME_OVERHEAD_WORDS) {
        words = (uint32_t)room - FWPROF_FRAME_OVERHEAD_WORDS;
        recorder->taken = taken + words;
    } else {
        recorder->taken = 0;
        uint32_t *next = packet + recorder->size;
        recorder->sending = next == recorder->after ? recorder->first : next;
    }
    frame[0] = FWPROF_FRAME_MAGIC | FWPROF_FRAME_EVENTS << FWPROF_FRAME_KIND_SHIFT |
               words << FWPROF_FRAME_LENGTH_SHIFT;
    frame[1] = fwprof_sampler.sequence++ << FWPROF_FRAME_SEQUENCE_SHIFT | (taken ? words : 0);
    frame[FWPROF_FRAME_HEAD_WORDS + words] =
        FWPROF_SIGN(fwprof_fill_frame(FWPROF_CHECK_SEED, frame, packet + taken, words));
    FWPROF_BARRIER();
    if (!recorder->taken)
        recorder->sent++;
    return words + FWPROF_FRAME_OVERHEAD_WORDS;
}

FWPROF_SMALL static size_t fwprof_encode_events(uint32_t *frame, size_t room, size_t record_room,
                                                uint32_t least)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    uint32_t sequence = sampler->sequence;
    if (recorder->closed == recorder->sent) {
        if (!sampler->timer)
            fwprof_events_poll();
    } else if (sequence % FWPROF_FRAMES_PER_HEADER == 0) {
        least = 0;
    } else if (sequence % FRAMES_PER_TURN != 0 || sampler->state != FWPROF_RUNNING ||
               fwprof_ring_count(sampler->next) < least) {
        return encode_packet(recorder, frame, room);
    }
    return fwprof_encode(frame, room, record_room, least);
}

FWPROF_SMALL static void start(void)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    sampler->task_switched = sampler->task_switched ? switch_with_tables : fwprof_record_switch;
    sampler->encode = fwprof_encode_events;
    recorder->until_renewal = 0;
    recorder->record = fwprof_recorder_record;
    FWPROF_BARRIER();
    recorder->gate = RECORDER_OPEN;
    fwprof_note_time();
}

#define EVENTS(open)                                                                    \
    {                                                                                   \
        open, start, flush, fwprof_events_poll, fwprof_take_timed_sample, stamp_sample, \
            fwprof_event_forget                                                         \
    }

const struct fwprof_events fwprof_events = EVENTS(fwprof_events_open_any);
const struct fwprof_events fwprof_streamed_events = EVENTS(fwprof_events_open_stream);
