/* The slow path of an event: long forms, definitions and packets. Each step masks only briefly. */
#include "recorder.h"

/* An event with its upper halves, and the end mark. */
#define SLACK_BYTES 11u
#define ADDRESS_WORDS (sizeof(uintptr_t) / sizeof(uint32_t))
#define DEFINITION_WORDS (1 + ADDRESS_WORDS + (FWPROF_MAX_TASK_NAME + 1) / 4)
/* A packet, a definition that does not fit it, another of each, and bad luck with interrupts. */
#define TRIES 8

enum outcome {
    TURNED_AWAY,
    WRITTEN,
    NOT_DUE,
    NO_ROOM,
    UNDEFINED,
};

struct request {
    uint64_t time;
    uintptr_t key;
    uint32_t operand;
    uint32_t code;
    uintptr_t detail;
    uint32_t size;  /* In bytes. */
    uint32_t least; /* It is written only after a silence of so many ticks. */
};

/* Masks interrupts even where it gives false. */
FWPROF_INLINE bool lock(struct fwprof_recorder_state *recorder, uintptr_t *state)
{
    *state = fwprof_port_mask();
    if (recorder->gate != RECORDER_OPEN)
        return false;
    recorder->gate = (uintptr_t)recorder;
    FWPROF_BARRIER();
    return true;
}

FWPROF_INLINE void open_gate(struct fwprof_recorder_state *recorder)
{
    FWPROF_BARRIER();
    recorder->gate = RECORDER_OPEN;
}

/* With the gate off nobody else can write, so then even code that cannot mask may do this. */
FWPROF_SMALL void fwprof_recorder_close(void)
{
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    uintptr_t state = fwprof_port_mask();
    uintptr_t gate = recorder->gate;
    if (gate <= RECORDER_OPEN) {
        recorder->gate = 2 * gate;
        FWPROF_BARRIER();
        if (recorder->at) {
            volatile uint32_t *packet = recorder->packet;
            *packet |= (uint32_t)(recorder->at + 3 - (volatile uint8_t *)packet) / 4;
            recorder->at = recorder->end = recorder->limit = NULL;
            packet += recorder->size;
            recorder->packet = packet == recorder->after ? recorder->first : packet;
            recorder->closed++;
        }
        FWPROF_BARRIER();
        recorder->gate = gate;
    }
    fwprof_port_unmask(state);
}

/*
 * If fewer than `most` wait; gives its first word, or 0. Its time is that of the last event which
 * found no room.
 */
FWPROF_INLINE uint32_t open_packet(struct fwprof_recorder_state *recorder, uint32_t most)
{
    uint32_t head = 0;
    uintptr_t state;
    if (lock(recorder, &state)) {
        uint32_t closed = recorder->closed;
        if (!recorder->at && closed - recorder->sent < most) {
            volatile uint32_t *packet = recorder->packet;
            packet[FWPROF_PACKET_HEAD] = 0;
            packet[FWPROF_PACKET_HEAD_WORDS] = FWPROF_TAG_END;
            head = closed << FWPROF_PACKET_SERIAL_SHIFT | FWPROF_PACKET_VALID | recorder->flags;
            recorder->flags = 0;
            recorder->until_renewal -= (int32_t)recorder->size;
            if (recorder->until_renewal <= 0) {
                recorder->until_renewal = recorder->renewal;
                head |= FWPROF_PACKET_RENEWS;
            }
            packet[FWPROF_PACKET_TIME] = recorder->since = (uint32_t)recorder->time;
            packet[FWPROF_PACKET_TIME_HIGH] =
                recorder->definitions << 16 | (uint16_t)(recorder->time >> 32);
            recorder->at = (uint8_t *)(uintptr_t)(packet + FWPROF_PACKET_HEAD_WORDS);
            /* Before the losses are read, so that an NMI's is in this packet or ends it. */
            uint8_t *end = (uint8_t *)(uintptr_t)(packet + recorder->size) - SLACK_BYTES;
            recorder->limit = (uint8_t *)((uintptr_t)end & recorder->fast);
            recorder->end = end;
            packet[FWPROF_PACKET_LOST] = recorder->lost;
            packet[FWPROF_PACKET_HEAD] = head;
        }
        open_gate(recorder);
    }
    fwprof_port_unmask(state);
    return head;
}

FWPROF_INLINE void restate_task(const struct fwprof_recorder_state *recorder)
{
    uintptr_t describe = (uintptr_t)recorder->describe;
    if (describe || fwprof_sampler.scheduler)
        fwprof_recorder_record((uintptr_t)(describe ? recorder->task : fwprof_current_task), 0,
                               FWPROF_TAG_BEGIN | (describe ? FWPROF_KIND_TASK : CODE_OWN_TASK),
                               describe);
}

/* Seldom, an interrupt has just made a new packet, which then ends early. */
FWPROF_INLINE bool next_packet(struct fwprof_recorder_state *recorder)
{
    fwprof_recorder_close();
    /* One packet is kept for a stop, to tell of the last losses. */
    uint32_t most = recorder->count - (fwprof_sampler.state == FWPROF_RUNNING);
    if (recorder->flight) {
        recorder->sent = recorder->closed;
        if (!recorder->flight->admit(recorder->size))
            return false;
    } else if (2 * (recorder->closed - recorder->sent) >= most) {
        fwprof_events_drain();
    }
    uint32_t head = open_packet(recorder, most);
    if (head & FWPROF_PACKET_RENEWS) {
        for (unsigned slot = 0; slot < FWPROF_SLOTS; slot++)
            recorder->keys[slot] = FWPROF_NO_KEY;
    } else if (!head || !recorder->has_lost) {
        return head | (uintptr_t)recorder->end;
    }
    recorder->has_lost = false;
    restate_task(recorder);
    return true;
}

/* The first slot from its home on that has the key or is empty; or else any of those. */
FWPROF_INLINE unsigned find_slot(const struct fwprof_recorder_state *recorder, uintptr_t key,
                                 uint32_t code)
{
    unsigned home = fwprof_home_slot(key, code);
    for (unsigned slot = home; slot != home + RECORDER_PROBES; slot++) {
        uintptr_t other = recorder->keys[slot % FWPROF_SLOTS];
        if (other == key || other == FWPROF_NO_KEY)
            return slot;
    }
    return home + recorder->definitions % RECORDER_PROBES;
}

/* Gives its words. */
FWPROF_INLINE uint32_t compose_definition(uint32_t *words, const struct request *request,
                                          unsigned slot)
{
    uint32_t kind = request->code & FWPROF_KIND_MASK;
    uint32_t head = kind << FWPROF_DEFINITION_KIND_SHIFT | slot;
    uintptr_t address = request->key;
    const char *name = NULL;
    struct fwprof_task described;
    if (kind == FWPROF_KIND_OBJECT)
        name = (const char *)request->detail;
    if (kind != FWPROF_KIND_TASK) {
        address = kind == FWPROF_KIND_LABEL ? address : ~address;
    } else if (address) {
        const struct fwprof_task *task = (const struct fwprof_task *)address;
        if ((request->code & CODE_OWN_TASK) != CODE_OWN_TASK) {
            described.name = NULL;
            described.identity = (uint32_t)address;
            described.priority = 0;
            described.lower_is_urgent = described.is_idle = false;
            ((fwprof_describer *)request->detail)(task, &described);
            task = &described;
        }
        head |= (uint32_t)task->priority << FWPROF_DEFINITION_PRIORITY_SHIFT |
                (uint32_t)task->lower_is_urgent * FWPROF_DEFINITION_LOWER_IS_URGENT |
                (uint32_t)task->is_idle * FWPROF_DEFINITION_IDLE;
        address = task->identity;
        name = task->name;
    }
    words[1] = (uint32_t)address;
    if (ADDRESS_WORDS > 1)
        words[2] = fwprof_high_word(address);
    volatile char *text = (char *)(words + 1 + ADDRESS_WORDS);
    unsigned length = 0;
    for (; name && length < FWPROF_MAX_TASK_NAME && name[length]; length++)
        text[length] = name[length];
    uint32_t count = 1 + (uint32_t)ADDRESS_WORDS + (length + 3) / 4;
    words[0] = head | count << FWPROF_DEFINITION_LENGTH_SHIFT;
    return count;
}

FWPROF_STEP void fwprof_define(struct fwprof_recorder_state *recorder,
                               const struct request *request, unsigned slot)
{
    uint32_t words[DEFINITION_WORDS + 1];
    /* The name's padding, and the end mark. */
    for (unsigned i = 0; i <= DEFINITION_WORDS; i++)
        ((volatile uint32_t *)words)[i] = 0;
    uint32_t count = compose_definition(words, request, slot);
    uintptr_t state;
    if (lock(recorder, &state)) {
        volatile uint8_t *tag = recorder->at;
        volatile uint32_t *to = (uint32_t *)(((uintptr_t)tag + 4) & ~(uintptr_t)3);
        if ((uintptr_t)(to + DEFINITION_WORDS) < (uintptr_t)recorder->end) {
            recorder->at = (uint8_t *)(uintptr_t)(to + count);
            /* A loop would mask for twice as long. */
#pragma GCC unroll 12
            for (unsigned i = 0; i <= DEFINITION_WORDS; i++)
                to[i] = words[i];
            *tag = FWPROF_TAG_DEFINITION;
            recorder->keys[slot] = request->key;
            recorder->definitions++;
        } else {
            recorder->end = recorder->limit = NULL;
        }
        open_gate(recorder);
    }
    fwprof_port_unmask(state);
}

/* Gives the event's place, after any upper halves. Its first tag comes last, as ever. */
FWPROF_INLINE uint8_t *put_any_event(uint8_t *at, uint32_t tag, uint32_t ticks, uint32_t operand)
{
    uint8_t *event = at;
    if ((ticks | operand) >> 16) {
        fwprof_put_half(at + 1, ticks >> 16);
        fwprof_put_half(at + FWPROF_EVENT_BYTES, operand >> 16);
        event += FWPROF_LONG_EVENT_BYTES;
        *event = (uint8_t)tag;
        tag = FWPROF_TAG_UPPER_HALVES;
    }
    /* After a short event, the operand of 0 is the end mark. */
    fwprof_put_half(event + 1, ticks);
    fwprof_put_half(event + FWPROF_EVENT_BYTES, operand);
    event[FWPROF_LONG_EVENT_BYTES] = FWPROF_TAG_END;
    FWPROF_BARRIER();
    *at = (uint8_t)tag;
    return event;
}

/*
 * The time moves on with an event, and where there is no room for one, since the packet is then at
 * its end. A fast path never steps over the wrap of a narrow clock.
 */
FWPROF_INLINE enum outcome put(struct fwprof_recorder_state *recorder, struct request *request,
                               uint32_t tag)
{
    uint32_t now = fwprof_recorder_clock(recorder);
    uint32_t last = recorder->last;
    uint32_t ticks = (now - last) * recorder->direction & recorder->mask;
    uint64_t time = recorder->time + ((last - recorder->base) * recorder->direction + ticks);
    if (ticks < request->least) {
        request->time = time;
        return NOT_DUE;
    }
    recorder->time = time;
    recorder->last = recorder->base = now;
    if ((uintptr_t)recorder->at >= (uintptr_t)recorder->end)
        return NO_ROOM;
    recorder->at = put_any_event(recorder->at, tag, ticks, request->operand) + request->size;
    return WRITTEN;
}

/* False if it is lost. */
FWPROF_INLINE bool write_event(struct fwprof_recorder_state *recorder, struct request *request)
{
    for (unsigned tries = TRIES; tries; tries--) {
        uint32_t tag = (uint8_t)request->code;
        const volatile uintptr_t *key = &request->key;
        if (tag >= FWPROF_TAG_BEGIN) {
            unsigned slot = find_slot(recorder, request->key, tag) % FWPROF_SLOTS;
            key = &recorder->keys[slot];
            tag = (tag & FWPROF_TAG_NOTE) | slot;
        }
        enum outcome outcome = TURNED_AWAY;
        uintptr_t state;
        if (lock(recorder, &state)) {
            outcome =
                *key == request->key || !recorder->end ? put(recorder, request, tag) : UNDEFINED;
            open_gate(recorder);
        }
        fwprof_port_unmask(state);
        /* One that asks for the time goes round once more, to get it. */
        if (outcome == NOT_DUE || (outcome == WRITTEN && !request->least))
            return true;
        if (outcome == TURNED_AWAY ||
            (outcome == NO_ROOM && !next_packet(recorder) && !request->least))
            break;
        if (outcome == UNDEFINED)
            fwprof_define(recorder, request, tag % FWPROF_SLOTS);
    }
    return false;
}

FWPROF_SMALL uint64_t fwprof_recorder_record(uintptr_t key, uint32_t operand, uint32_t code,
                                             uintptr_t detail)
{
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    FWPROF_OPAQUE(recorder);
    struct request request;
    request.time = FWPROF_NO_TIME;
    request.key = key;
    request.code = code;
    request.detail = detail;
    request.size = fwprof_event_size((uint8_t)code);
    request.operand = request.size > FWPROF_EVENT_BYTES ? operand : 0;
    request.least = code & CODE_ONLY_IF_DUE ? recorder->mask / 4 : 0;
    if (recorder->gate == RECORDER_OFF)
        return request.time;
    uint32_t cause = FWPROF_PACKET_UNPRIVILEGED;
    if (fwprof_port_is_privileged()) {
        if (write_event(recorder, &request))
            return request.time;
        cause = 0;
    }
    if (!(request.code & CODE_OPTIONAL)) {
        uintptr_t state = fwprof_port_mask();
        recorder->flags |= cause;
        recorder->lost++;
        recorder->has_lost = true;
        recorder->end = recorder->limit = NULL;
        fwprof_port_unmask(state);
    }
    return request.time;
}

FWPROF_SMALL uint64_t fwprof_recorder_time(void)
{
    return fwprof_recorder_record(0, 0, FWPROF_TAG_NOTHING | CODE_OPTIONAL | CODE_ONLY_IF_DUE, 0);
}
