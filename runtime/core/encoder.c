#include "encoder.h"

#define FRAMES_PER_HEADER 16u
#define FRAMES_PER_EPOCH 32u
/* In an ELF note, after its three sizes and the name "GNU". */
#define BUILD_ID_WORD 4

struct fwprof_encoder fwprof_encoder;

FWPROF_INLINE void write_header(uint32_t *payload, const struct fwprof_config *config, bool closing)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    const uint32_t *note = (const uint32_t *)config->build_id_note;
    uintptr_t runtime = (uintptr_t)fwprof_encode;
    uint32_t format =
        FWPROF_WIRE_VERSION | (uint32_t)sizeof(uintptr_t) << 8 | (uint32_t)config->core << 16;
    sampler->nothing_new = false;
    if (closing && sampler->state == FWPROF_STOPPED)
        format |= FWPROF_HEADER_STOPPED;
    if (sampler->timer_lost)
        format |= FWPROF_HEADER_TIMER_LOST;
    if (config->stacks)
        format |= FWPROF_HEADER_HAS_STACKS;
    payload[FWPROF_HEADER_CLOCK_HZ] = config->clock_hz;
    payload[FWPROF_HEADER_PERIOD] = sampler->span;
    payload[FWPROF_HEADER_SENT] = fwprof_encoder.sent + fwprof_encoder.record_left;
    payload[FWPROF_HEADER_THINNED] = sampler->thinned;
    payload[FWPROF_HEADER_OVERFLOWED] = sampler->overflowed;
    payload[FWPROF_HEADER_BACKLOG] = fwprof_ring_count(fwprof_encoder.next);
    payload[FWPROF_HEADER_RUNTIME] = (uint32_t)runtime;
    payload[FWPROF_HEADER_RUNTIME_HIGH] = fwprof_high_word(runtime);
    payload[FWPROF_HEADER_RUNTIME_CODE] = 0;
    payload[FWPROF_HEADER_BUILD_ID] = 0;
    payload[FWPROF_HEADER_BUILD_ID_REST] = 0;
    if (!config->code_is_unreadable) {
        format |= FWPROF_HEADER_HAS_CODE;
        payload[FWPROF_HEADER_RUNTIME_CODE] = fwprof_code_word(runtime);
    }
    if (note) {
        format |= FWPROF_HEADER_HAS_BUILD_ID;
        payload[FWPROF_HEADER_BUILD_ID] = note[BUILD_ID_WORD];
        payload[FWPROF_HEADER_BUILD_ID_REST] = note[BUILD_ID_WORD + 1];
    }
    payload[FWPROF_HEADER_FORMAT] = format;
}

/* Notes a record that begins with an odd word, and gives the number of words after that one. */
FWPROF_INLINE uint32_t note_record(struct fwprof_encoder *encoder, uint32_t head)
{
    uint32_t rest = 1;
    if (head & 2) {
        rest = head >> 16;
        if ((uint8_t)head != FWPROF_RECORD_HEAD(FWPROF_RECORD_SAMPLE, 0, 0))
            encoder->sent--;
        if ((uint8_t)head == FWPROF_RECORD_HEAD(FWPROF_RECORD_THINNING, 0, 0))
            encoder->thinning = (uint8_t)(head >> 8);
    }
    encoder->sent -= rest;
    return rest;
}

/*
 * Moves the payload into place, which may be where it is already. On the way it makes the check,
 * and follows the records, so that each frame can be read without the one before.
 */
FWPROF_INLINE void seal(uint32_t *frame, enum fwprof_frame_kind kind, const uint32_t *from,
                        uint32_t words)
{
    struct fwprof_encoder *encoder = &fwprof_encoder;
    uint32_t rest = encoder->record_left;
    frame[0] = FWPROF_FRAME_MAGIC | (uint32_t)kind << FWPROF_FRAME_KIND_SHIFT |
               (uint32_t)encoder->thinning << FWPROF_FRAME_THINNING_SHIFT |
               words << FWPROF_FRAME_LENGTH_SHIFT;
    frame[1] = encoder->sequence << FWPROF_FRAME_SEQUENCE_SHIFT | (rest < words ? rest : words);
    uint32_t check = fwprof_wire_check(fwprof_wire_check(FWPROF_CHECK_SEED, frame[0]), frame[1]);

    uint32_t *to = frame + FWPROF_FRAME_HEAD_WORDS;
    uint32_t *end = to + words;
    /* Just past the last record that began with an odd word; it may lie beyond the frame. */
    uintptr_t boundary = (uintptr_t)to + 4 * (kind == FWPROF_FRAME_RECORDS ? rest : words);
    do {
        uint32_t word = *from++;
        *to++ = word;
        check = fwprof_wire_check(check, word);
        if (word & 1 && (uintptr_t)to > boundary)
            boundary = (uintptr_t)to + 4 * note_record(encoder, word);
    } while (to != end);
    *to = check;

    if (kind == FWPROF_FRAME_RECORDS) {
        encoder->sent += words;
        encoder->record_left =
            boundary > (uintptr_t)end ? (uint16_t)((boundary - (uintptr_t)end) / 4) : 0;
    }
    if (++encoder->sequence % FRAMES_PER_EPOCH == 0)
        fwprof_sampler.epoch++;
}

FWPROF_INLINE uint32_t payload_room(size_t room)
{
    room -= FWPROF_FRAME_OVERHEAD_WORDS;
    return room < FWPROF_FRAME_MAX_PAYLOAD ? (uint32_t)room : FWPROF_FRAME_MAX_PAYLOAD;
}

FWPROF_SMALL size_t fwprof_encode(uint32_t *frame, size_t room, size_t record_room, uint32_t least)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    struct fwprof_encoder *encoder = &fwprof_encoder;
    const struct fwprof_config *config = sampler->config;
    uint32_t *payload = frame + FWPROF_FRAME_HEAD_WORDS;
    uint32_t *from = payload;
    enum fwprof_frame_kind kind = FWPROF_FRAME_HEADER;
    bool closing = false;
    uint32_t words = 0;

    if (encoder->step == FWPROF_NOT_FLUSHING && sampler->flush_wanted) {
        sampler->flush_wanted = false;
        encoder->step = FWPROF_FLUSHING_RECORDS;
    }
    uint32_t waiting =
        encoder->step > FWPROF_FLUSHING_RECORDS ? 0 : fwprof_ring_count(encoder->next);
    /* A header that is due waits too, or it might follow the one that tells of a stop. */
    if (encoder->step == FWPROF_NOT_FLUSHING && waiting < least && encoder->sequence != 0)
        return 0;
    if (encoder->sequence % FRAMES_PER_HEADER != 0) {
        if (waiting) {
            kind = FWPROF_FRAME_RECORDS;
            from = encoder->next;
            words = waiting;
            if (words > payload_room(record_room))
                words = payload_room(record_room);
            if (words > (uint32_t)(sampler->end - from))
                words = (uint32_t)(sampler->end - from);
            encoder->next = from + words == sampler->end ? sampler->start : from + words;
            /* On a slow wire there is always a later sample, and the flush would never end. */
            if (words == waiting && encoder->step == FWPROF_FLUSHING_RECORDS)
                encoder->step = FWPROF_FLUSHED_RECORDS;
        } else if (config->tables) {
            if (encoder->step != FWPROF_FLUSHING_TABLES)
                config->tables->rewind();
            encoder->step = FWPROF_FLUSHING_TABLES;
            kind = FWPROF_FRAME_TABLES;
            words = (uint32_t)config->tables->read(payload, payload_room(room));
        }
        closing = words == 0;
    }
    if (words == 0) {
        if (closing)
            encoder->step = FWPROF_NOT_FLUSHING;
        kind = FWPROF_FRAME_HEADER;
        words = FWPROF_HEADER_WORDS;
        write_header(payload, config, closing && !sampler->flush_wanted);
    }
    FWPROF_BARRIER();
    seal(frame, kind, from, words);
    FWPROF_BARRIER();
    return words + FWPROF_FRAME_OVERHEAD_WORDS;
}
