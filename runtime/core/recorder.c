/* The slow path of an event: long forms, definitions and packets. Each step masks only briefly. */
#include "recorder.h"

/* An event with both upper halves, and the end mark. */
#define SLACK_BYTES 12u
#define ADDRESS_WORDS (sizeof(uintptr_t) / sizeof(uint32_t))
#define NAME_WORDS ((FWPROF_MAX_TASK_NAME + 1) / 4)
/* A packet, a definition that does not fit it, another of each, and bad luck with interrupts. */
#define TRIES 8

enum outcome {
    WRITTEN,
    TURNED_AWAY,
    NO_ROOM,
    UNDEFINED,
};

struct fwprof_packets fwprof_packets;

/* Masks interrupts even where it gives false. */
FWPROF_INLINE bool lock(uintptr_t *state)
{
    *state = fwprof_port_mask();
    if (fwprof_recorder.gate != RECORDER_OPEN)
        return false;
    fwprof_recorder.gate = RECORDER_OPEN + 1;
    FWPROF_BARRIER();
    return true;
}

FWPROF_INLINE void open_gate(void)
{
    FWPROF_BARRIER();
    fwprof_recorder.gate = RECORDER_OPEN;
}

FWPROF_SMALL uint32_t fwprof_recorder_clock(void)
{
    const struct fwprof_recorder *recorder = &fwprof_recorder;
    uint32_t (*read)(void) = fwprof_packets.read;
    if (read)
        return read() ^ recorder->flip;
    *recorder->capture = 1;
    return (recorder->counter ? *recorder->counter : fwprof_port_clock()) ^ recorder->flip;
}

/*
 * Brings the time up to date, and gives the ticks since the last event; either an event follows, or
 * the packet has ended. A fast path never steps over the wrap of a narrow clock.
 */
FWPROF_INLINE uint32_t advance(struct fwprof_recorder *recorder, struct fwprof_packets *packets)
{
    uint32_t now = fwprof_recorder_clock();
    uint32_t ticks = (now - recorder->last) & packets->mask;
    packets->time += recorder->last - packets->base + ticks;
    recorder->last = packets->base = now;
    return ticks;
}

FWPROF_SMALL bool fwprof_recorder_time(uint64_t *time)
{
    const struct fwprof_packets *packets = &fwprof_packets;
    if (!fwprof_port_is_privileged())
        return false;
    uintptr_t state;
    if (!lock(&state)) {
        fwprof_port_unmask(state);
        return false;
    }
    uint32_t last = fwprof_recorder.last;
    uint32_t ticks = (fwprof_recorder_clock() - last) & packets->mask;
    *time = packets->time + (last - packets->base + ticks);
    open_gate();
    fwprof_port_unmask(state);
    if (ticks > packets->mask / 4)
        fwprof_recorder_note(FWPROF_TAG_NOTHING | CODE_OPTIONAL, 0);
    return true;
}

/* With the gate off, nobody else can write, whether this code can mask interrupts or not. */
FWPROF_SMALL void fwprof_recorder_close(void)
{
    struct fwprof_packets *packets = &fwprof_packets;
    bool is_privileged = fwprof_port_is_privileged();
    uintptr_t state = fwprof_port_mask();
    uintptr_t gate = fwprof_recorder.gate;
    if (gate == RECORDER_OFF || (gate == RECORDER_OPEN && is_privileged)) {
        fwprof_recorder.gate = 2 * gate;
        FWPROF_BARRIER();
        uint32_t *packet = packets->open;
        if (packet) {
            *packet |= (uint32_t)(fwprof_recorder.at + 3 - (uint8_t *)packet) / 4;
            packets->open = NULL;
            fwprof_recorder_seal();
            packet += packets->size;
            packets->next = packet == packets->after ? packets->first : packet;
            FWPROF_BARRIER();
            packets->closed++;
        }
        fwprof_recorder.gate = gate;
    }
    fwprof_port_unmask(state);
}

/* Gives the new packet's first word; 0 for none, and 1 where an interrupt has just made one. */
FWPROF_STEP uint32_t open_packet(struct fwprof_recorder *recorder, struct fwprof_packets *packets,
                                 uint32_t most)
{
    uint32_t head = 0;
    uintptr_t state;
    if (lock(&state)) {
        head = packets->open != NULL;
        if (!head) {
            advance(recorder, packets);
            if (packets->closed - packets->sent < most) {
                volatile uint32_t *packet = packets->open = packets->next;
                head = packets->closed << FWPROF_PACKET_SERIAL_SHIFT | packets->flags;
                packets->flags = FWPROF_PACKET_VALID;
                packet[FWPROF_PACKET_HEAD] = 0;
                packet[FWPROF_PACKET_TIME] = (uint32_t)packets->time;
                packet[FWPROF_PACKET_TIME_HIGH] =
                    (uint32_t)packets->definitions << 16 | (uint16_t)(packets->time >> 32);
                packet[FWPROF_PACKET_HEAD_WORDS] = FWPROF_TAG_END;
                recorder->at = (uint8_t *)(packets->next + FWPROF_PACKET_HEAD_WORDS);
                /* Before the losses are read, so that an NMI's is in this packet or ends it. */
                packets->end = (uint8_t *)(packets->next + packets->size) - SLACK_BYTES;
                packet[FWPROF_PACKET_LOST] = packets->lost;
                packet[FWPROF_PACKET_HEAD] = head;
            }
        }
        open_gate();
    }
    fwprof_port_unmask(state);
    return head;
}

FWPROF_INLINE void restate_task(void)
{
    const struct fwprof_recorder *recorder = &fwprof_recorder;
    fwprof_describer *describe = recorder->describe;
    if (describe)
        fwprof_record_slowly((uintptr_t)recorder->task, FWPROF_TAG_BEGIN | FWPROF_KIND_TASK,
                             (uintptr_t)describe);
    else if (fwprof_sampler.scheduler)
        fwprof_record_slowly((uintptr_t)fwprof_current_task,
                             FWPROF_TAG_BEGIN | FWPROF_KIND_TASK | CODE_OWN_TASK, 0);
}

FWPROF_INLINE bool next_packet(struct fwprof_packets *packets)
{
    fwprof_recorder_close();
    /* One packet is kept for a stop, to tell of the last losses. */
    uint32_t most = packets->count - (fwprof_sampler.state == FWPROF_RUNNING);
    if (packets->flight) {
        packets->sent = packets->closed;
        most = fwprof_flight_admit(packets->size);
    } else if (2 * (packets->closed - packets->sent) >= most) {
        fwprof_events_drain();
    }
    if (packets->until_renewal <= 0)
        packets->flags |= FWPROF_PACKET_RENEWS;
    uint32_t head = open_packet(&fwprof_recorder, packets, most);
    if (!(head & FWPROF_PACKET_VALID))
        return head;
    packets->since = (uint32_t)packets->time;
    bool restates = packets->told_lost != packets->lost;
    packets->told_lost = packets->lost;
    if (head & FWPROF_PACKET_RENEWS) {
        packets->until_renewal = packets->renewal;
        for (unsigned slot = 0; slot < FWPROF_SLOTS; slot++)
            fwprof_recorder.keys[slot] = FWPROF_NO_KEY;
        restates = true;
    }
    packets->until_renewal -= (int32_t)packets->size;
    if (restates)
        restate_task();
    return true;
}

/* The key's slot; or else an empty one near its home, or any of those. */
FWPROF_INLINE unsigned find_slot(uintptr_t key)
{
    unsigned home = fwprof_home_slot(key);
    unsigned best = home + fwprof_packets.definitions % RECORDER_PROBES;
    for (unsigned slot = home + RECORDER_PROBES; slot-- != home;) {
        uintptr_t other = fwprof_recorder.keys[slot % FWPROF_SLOTS];
        if (other == key)
            return slot % FWPROF_SLOTS;
        if (other == FWPROF_NO_KEY)
            best = slot;
    }
    return best % FWPROF_SLOTS;
}

/* Gives its words. */
FWPROF_INLINE uint32_t compose_definition(uint32_t *words, const struct fwprof_request *request,
                                          unsigned slot)
{
    uint32_t kind = request->code & FWPROF_KIND_MASK;
    uint32_t head = kind | slot;
    uintptr_t address = request->key;
    const char *name = request->name;
    struct fwprof_task described;
    if (kind != FWPROF_KIND_TASK) {
        address = kind == FWPROF_KIND_LABEL ? address : ~address;
    } else if (address) {
        const struct fwprof_task *task = (const struct fwprof_task *)address;
        if (!(request->code & CODE_OWN_TASK)) {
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
    for (; length % 4; length++)
        text[length] = '\0';
    uint32_t count = 1 + (uint32_t)ADDRESS_WORDS + length / 4;
    words[0] = head | count << FWPROF_DEFINITION_LENGTH_SHIFT;
    return count;
}

FWPROF_STEP enum outcome define(const struct fwprof_request *request, unsigned slot)
{
    struct fwprof_recorder *recorder = &fwprof_recorder;
    uint32_t words[1 + ADDRESS_WORDS + NAME_WORDS + 1];
    uint32_t count = compose_definition(words, request, slot);
    words[count] = FWPROF_TAG_END;
    enum outcome outcome = TURNED_AWAY;
    uintptr_t state;
    if (lock(&state)) {
        volatile uint8_t *tag = recorder->at;
        volatile uint32_t *to = (uint32_t *)(((uintptr_t)tag + 4) & ~(uintptr_t)3);
        outcome = NO_ROOM;
        if ((uintptr_t)(to + count) < (uintptr_t)fwprof_packets.end) {
            recorder->at = (uint8_t *)(uintptr_t)(to + count);
            const uint32_t *from = words + count;
            to += count;
            do
                *to-- = *from;
            while (from-- != words);
            *tag = FWPROF_TAG_DEFINITION;
            recorder->keys[slot] = request->key;
            fwprof_packets.definitions++;
            outcome = UNDEFINED;
        }
        open_gate();
    }
    fwprof_port_unmask(state);
    return outcome;
}

FWPROF_SMALL static uint8_t *put_upper_half(uint8_t *at, uint32_t tag, uint32_t half)
{
    return fwprof_put_event(at, tag, half, false, 0);
}

FWPROF_STEP enum outcome put(struct fwprof_recorder *recorder, struct fwprof_packets *packets,
                             const struct fwprof_request *request, unsigned slot)
{
    uint32_t tag = (uint8_t)request->code;
    uint32_t operand = request->operand;
    bool has_slot = tag >= FWPROF_TAG_BEGIN;
    bool has_operand =
        tag >= FWPROF_TAG_NOTE || (tag >= FWPROF_TAG_INTERRUPT && tag < FWPROF_TAG_FIRST_INTERRUPT);
    tag |= has_slot ? slot : 0;
    enum outcome outcome = TURNED_AWAY;
    uintptr_t state;
    if (lock(&state)) {
        uint8_t *at = recorder->at;
        if ((uintptr_t)at >= (uintptr_t)packets->end) {
            outcome = NO_ROOM;
        } else if (has_slot && recorder->keys[slot] != request->key) {
            outcome = UNDEFINED;
        } else {
            uint32_t ticks = advance(recorder, packets);
            if (ticks >> 16)
                at = put_upper_half(at, FWPROF_TAG_HIGH_TICKS, ticks >> 16);
            if (operand >> 16)
                at = put_upper_half(at, FWPROF_TAG_HIGH_OPERAND, operand >> 16);
            recorder->at = fwprof_put_event(at, tag, ticks, has_operand, operand);
            outcome = WRITTEN;
            if (!packets->read) {
                recorder->limit = packets->end;
                /* An NMI may have sealed the packet just then. */
                if (!packets->end)
                    recorder->limit = NULL;
            }
        }
        open_gate();
    }
    fwprof_port_unmask(state);
    return outcome;
}

FWPROF_SMALL void fwprof_recorder_record(struct fwprof_request *request)
{
    struct fwprof_packets *packets = &fwprof_packets;
    unsigned tries = TRIES;
    if (fwprof_recorder.gate == RECORDER_OFF)
        return;
    if (!fwprof_port_is_privileged()) {
        packets->flags |= FWPROF_PACKET_UNPRIVILEGED;
        tries = 0;
    }
    for (; tries; tries--) {
        unsigned slot = find_slot(request->key);
        enum outcome outcome = put(&fwprof_recorder, packets, request, slot);
        if (outcome == UNDEFINED)
            outcome = define(request, slot);
        if (outcome == WRITTEN)
            return;
        if (outcome == TURNED_AWAY || (outcome == NO_ROOM && !next_packet(packets)))
            break;
    }
    if (request->code & CODE_OPTIONAL)
        return;
    uintptr_t state = fwprof_port_mask();
    packets->lost++;
    fwprof_recorder_seal();
    fwprof_port_unmask(state);
}

FWPROF_SMALL void fwprof_recorder_note(uint32_t code, uint32_t operand)
{
    fwprof_record_slowly(0, code, operand);
}
