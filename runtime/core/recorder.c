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

struct fwprof_packets_state FWPROF_EACH(fwprof_packets);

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

/*
 * Unless `at_once`, only a packet that has no more room: an interrupt may have made a new one. With
 * the gate off, nobody else can write, so then even code that cannot mask interrupts may do this.
 */
FWPROF_STEP void fwprof_close_packet(struct fwprof_recorder_state *recorder,
                                     struct fwprof_packets_state *packets, bool at_once)
{
    uintptr_t state = fwprof_port_mask();
    uintptr_t gate = recorder->gate;
    if (gate <= RECORDER_OPEN) {
        recorder->gate = 2 * gate;
        FWPROF_BARRIER();
        if (recorder->at && (at_once || (uintptr_t)recorder->at >= (uintptr_t)recorder->end)) {
            volatile uint32_t *packet = packets->packet;
            *packet |= (uint32_t)(recorder->at + 3 - (volatile uint8_t *)packet) / 4;
            recorder->at = recorder->end = recorder->limit = NULL;
            packet += packets->size;
            packets->packet = packet == packets->after ? packets->first : packet;
            packets->closed++;
        }
        FWPROF_BARRIER();
        recorder->gate = gate;
    }
    fwprof_port_unmask(state);
}

FWPROF_SMALL void fwprof_recorder_close(void)
{
    fwprof_close_packet(&fwprof_recorder, &fwprof_packets, true);
}

/*
 * If fewer than `most` wait; gives its first word, or 0. Its time is that of the last event which
 * found no room.
 */
FWPROF_INLINE uint32_t open_packet(struct fwprof_recorder_state *recorder,
                                   struct fwprof_packets_state *packets, uint32_t most)
{
    uint32_t head = 0;
    uintptr_t state;
    if (lock(recorder, &state)) {
        uint32_t closed = packets->closed;
        if (!recorder->at && closed - packets->sent < most) {
            volatile uint32_t *packet = packets->packet;
            head = closed << FWPROF_PACKET_SERIAL_SHIFT | packets->flags;
            packets->flags = FWPROF_PACKET_VALID;
            packet[FWPROF_PACKET_HEAD] = 0;
            packet[FWPROF_PACKET_HEAD_WORDS] = FWPROF_TAG_END;
            packet[FWPROF_PACKET_TIME] = packets->since = (uint32_t)packets->time;
            packet[FWPROF_PACKET_TIME_HIGH] =
                (uint32_t)packets->definitions << 16 | (uint16_t)(packets->time >> 32);
            recorder->at = (uint8_t *)(uintptr_t)(packet + FWPROF_PACKET_HEAD_WORDS);
            /* Before the losses are read, so that an NMI's is in this packet or ends it. */
            uint8_t *end = (uint8_t *)(uintptr_t)(packet + packets->size) - SLACK_BYTES;
            recorder->limit = (uint8_t *)((uintptr_t)end & packets->fast);
            recorder->end = end;
            packet[FWPROF_PACKET_LOST] = packets->lost;
            packet[FWPROF_PACKET_HEAD] = head;
        }
        open_gate(recorder);
    }
    fwprof_port_unmask(state);
    return head;
}

FWPROF_INLINE void restate_task(const struct fwprof_recorder_state *recorder)
{
    fwprof_describer *describe = recorder->describe;
    if (describe || fwprof_sampler.scheduler)
        fwprof_record_slowly((uintptr_t)(describe ? recorder->task : fwprof_current_task),
                             (uintptr_t)describe,
                             FWPROF_TAG_BEGIN | (describe ? FWPROF_KIND_TASK : CODE_OWN_TASK));
}

FWPROF_INLINE bool next_packet(struct fwprof_recorder_state *recorder,
                               struct fwprof_packets_state *packets)
{
    fwprof_close_packet(recorder, packets, false);
    /* One packet is kept for a stop, to tell of the last losses. */
    uint32_t most = packets->count - (fwprof_sampler.state == FWPROF_RUNNING);
    if (packets->flight) {
        packets->sent = packets->closed;
        if (!packets->flight->admit(packets->size))
            return false;
    } else if (2 * (packets->closed - packets->sent) >= most) {
        fwprof_events_drain();
    }
    if (packets->until_renewal <= 0)
        packets->flags |= FWPROF_PACKET_RENEWS;
    uint32_t head = open_packet(recorder, packets, most);
    if (!head)
        return recorder->end;
    uint32_t restates = packets->told_lost - packets->lost;
    packets->told_lost = packets->lost;
    if (head & FWPROF_PACKET_RENEWS) {
        packets->until_renewal = packets->renewal;
        for (unsigned slot = 0; slot < FWPROF_SLOTS; slot++)
            recorder->keys[slot] = FWPROF_NO_KEY;
        restates = true;
    }
    packets->until_renewal -= (int32_t)packets->size;
    if (restates)
        restate_task(recorder);
    return true;
}

/* The key's slot; or else an empty one near its home, or any of those. */
FWPROF_INLINE unsigned find_slot(const struct fwprof_recorder_state *recorder, uintptr_t key,
                                 uint32_t code, unsigned choice)
{
    unsigned home = fwprof_home_slot(key, code);
    unsigned best = home + choice % RECORDER_PROBES;
    bool has_empty = false;
    for (unsigned slot = home; slot != home + RECORDER_PROBES; slot++) {
        uintptr_t other = recorder->keys[slot % FWPROF_SLOTS];
        if (other == key)
            return slot % FWPROF_SLOTS;
        if (other == FWPROF_NO_KEY && !has_empty) {
            best = slot;
            has_empty = true;
        }
    }
    return best % FWPROF_SLOTS;
}

/* Gives its words. */
FWPROF_INLINE uint32_t compose_definition(uint32_t *words, const struct fwprof_request *request,
                                          unsigned slot)
{
    uint32_t kind = request->code & FWPROF_KIND_MASK;
    uint32_t head = kind << FWPROF_DEFINITION_KIND_SHIFT | slot;
    uintptr_t address = request->key;
    const char *name = request->name;
    struct fwprof_task described;
    if (kind != FWPROF_KIND_TASK) {
        address = kind == FWPROF_KIND_LABEL ? address : ~address;
    } else if (address) {
        const struct fwprof_task *task = (const struct fwprof_task *)address;
        if ((request->code & CODE_OWN_TASK) != CODE_OWN_TASK) {
            described.name = NULL;
            described.identity = (uint32_t)address;
            described.priority = 0;
            described.lower_is_urgent = described.is_idle = false;
            request->describe(task, &described);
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
                               struct fwprof_packets_state *packets,
                               const struct fwprof_request *request, unsigned slot)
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
            packets->definitions++;
        } else {
            recorder->end = recorder->limit = NULL;
        }
        open_gate(recorder);
    }
    fwprof_port_unmask(state);
}

/*
 * The time moves on with an event, and where there is no room for one, since the packet is then at
 * its end. A fast path never steps over the wrap of a narrow clock.
 */
FWPROF_NO_HOOKS __attribute__((noinline)) static enum outcome
fwprof_put(struct fwprof_recorder_state *recorder, struct fwprof_packets_state *packets,
           struct fwprof_request *request, uint32_t tag)
{
    const volatile uintptr_t *key =
        tag >= FWPROF_TAG_BEGIN ? &recorder->keys[tag % FWPROF_SLOTS] : &request->key;
    unsigned size = fwprof_event_size(tag);
    uintptr_t wanted = request->key;
    uint32_t operand = request->operand;
    uint32_t upper = operand >> 16;
    __asm__ volatile("" : "+r"(upper)); /* Or it is worked out with interrupts masked. */
    enum outcome outcome = TURNED_AWAY;
    uintptr_t state;
    if (lock(recorder, &state)) {
        outcome = UNDEFINED;
        if (*key == wanted || !recorder->end) {
            uint32_t now = fwprof_recorder_clock(recorder, packets);
            uint32_t last = recorder->last;
            uint32_t ticks = (now - last) * packets->direction & packets->mask;
            uint64_t time = packets->time + ((last - packets->base) * packets->direction + ticks);
            outcome = WRITTEN;
            if (ticks < request->least) {
                request->time = time;
                outcome = NOT_DUE;
            } else {
                packets->time = time;
                recorder->last = packets->base = now;
                uint8_t *at = recorder->at;
                if ((uintptr_t)at < (uintptr_t)recorder->end) {
                    if (ticks >> 16 | upper) {
                        at = fwprof_put_event(at, FWPROF_TAG_UPPER_HALVES, ticks >> 16,
                                              FWPROF_LONG_EVENT_BYTES, upper);
                        ticks &= 0xffff;
                    }
                    recorder->at = fwprof_put_event(at, tag, ticks, size, operand);
                } else {
                    outcome = NO_ROOM;
                }
            }
        }
        open_gate(recorder);
    }
    fwprof_port_unmask(state);
    return outcome;
}

FWPROF_SMALL void fwprof_recorder_record(struct fwprof_request *request)
{
    struct fwprof_recorder_state *recorder = &fwprof_recorder;
    struct fwprof_packets_state *packets = &fwprof_packets;
    /* Or GCC loads each address anew wherever it is used. */
    __asm__("" : "+r"(recorder), "+r"(packets));
    uint32_t code = request->code;
    if (recorder->gate == RECORDER_OFF)
        return;
    request->least = code & CODE_ONLY_IF_DUE ? packets->mask / 4 : 0;
    unsigned tries = TRIES;
    if (!fwprof_port_is_privileged()) {
        if (!(code & CODE_OPTIONAL))
            packets->flags |= FWPROF_PACKET_UNPRIVILEGED;
        tries = 0;
    }
    for (; tries; tries--) {
        uint32_t tag = (uint8_t)code;
        if (tag >= FWPROF_TAG_BEGIN)
            tag = (tag & FWPROF_TAG_NOTE) |
                  find_slot(recorder, request->key, code, packets->definitions);
        enum outcome outcome = fwprof_put(recorder, packets, request, tag);
        /* One that asks for the time goes round once more, to get it. */
        if (outcome == NOT_DUE || (outcome == WRITTEN && !request->least))
            return;
        if (outcome == TURNED_AWAY ||
            (outcome == NO_ROOM && !next_packet(recorder, packets) && !request->least))
            break;
        if (outcome == UNDEFINED)
            fwprof_define(recorder, packets, request, tag % FWPROF_SLOTS);
    }
    if (!(code & CODE_OPTIONAL)) {
        uintptr_t state = fwprof_port_mask();
        packets->lost++;
        recorder->end = recorder->limit = NULL;
        fwprof_port_unmask(state);
    }
}

FWPROF_SMALL uint64_t fwprof_recorder_note(uint32_t code, uint32_t operand)
{
    struct fwprof_request request;
    request.key = 0;
    request.code = code;
    request.operand = operand;
    request.time = FWPROF_NO_TIME;
    fwprof_recorder_record(&request);
    return request.time;
}
