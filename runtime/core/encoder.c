#include "encoder.h"

FWPROF_INLINE void write_header(uint32_t *payload, bool ends_flush, uint32_t waiting)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    const struct fwprof_config *config = sampler->config;
    const uint32_t *note = (const uint32_t *)config->build_id_note;
    uintptr_t runtime = (uintptr_t)fwprof_encode;
    uint32_t format = FWPROF_WIRE_VERSION | (uint32_t)sizeof(uintptr_t) << 8 |
                      FWPROF_CORE_NUMBER(config) << 16 |
                      sampler->timer_lost * FWPROF_HEADER_TIMER_LOST | sampler->header_flags;
    FWPROF_OPAQUE(format);
    sampler->nothing_new = false;
    if (ends_flush) {
        sampler->flush_step = FWPROF_NOT_FLUSHING;
        if (!sampler->flush_wanted && sampler->state == FWPROF_STOPPED)
            format |= FWPROF_HEADER_STOPPED;
    }
    payload[FWPROF_HEADER_EVENT_HZ] = sampler->time_base;
    payload[FWPROF_HEADER_CLOCK_HZ] = config->clock_hz;
    payload[FWPROF_HEADER_PERIOD] = sampler->span;
    payload[FWPROF_HEADER_SENT] = sampler->sent + sampler->record_left;
    payload[FWPROF_HEADER_SKIPPED] = sampler->skipped;
    payload[FWPROF_HEADER_OVERFLOWED] = sampler->overflowed;
    payload[FWPROF_HEADER_BACKLOG] = waiting;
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
        payload[FWPROF_HEADER_BUILD_ID] = note[FWPROF_BUILD_ID_WORD];
        payload[FWPROF_HEADER_BUILD_ID_REST] = note[FWPROF_BUILD_ID_WORD + 1];
    }
    payload[FWPROF_HEADER_FORMAT] = format;
}

/* Notes a record that may begin with the word before `next`, and is not a sample of one word. */
FWPROF_INLINE void note_record(struct fwprof_sampler_state *sampler, uint32_t head,
                               const uint32_t *next)
{
    if ((uintptr_t)next <= sampler->boundary)
        return;
    uint32_t rest = 1;
    uint32_t sent = sampler->sent;
    if (head & 2) {
        rest = head >> 16;
        if ((uint8_t)head != FWPROF_RECORD_HEAD(FWPROF_RECORD_SAMPLE, 0, 0))
            sent--;
        if ((uint8_t)head == FWPROF_RECORD_HEAD(FWPROF_RECORD_DOWNSAMPLING, 0, 0))
            sampler->sent_downsampling = (uint8_t)(head >> 8);
    }
    sampler->sent = sent - rest;
    sampler->boundary = (uintptr_t)next + 4 * rest;
}

struct fwprof_run {
    uint32_t *to;
    const uint32_t *from;
    uint32_t check;
    uint32_t word; /* The last. */
};

#if defined(FWPROF_PORT_COPIES_RUNS) && !defined(FWPROF_PORTABLE)
#include "fwprof_cpu_encoder.h"
#else
/* Copies and checks words up to `end`, or, giving true, up to one that is no sample by itself. */
FWPROF_INLINE bool fwprof_copy_run(struct fwprof_run *run, const uint32_t *end)
{
    do {
        run->word = *run->from++;
        *run->to++ = run->word;
        run->check = fwprof_wire_check(run->check, run->word);
        if (run->word & 1 && (run->word & FWPROF_RECORD_FORM_MASK) != FWPROF_RECORD_PACKED)
            return true;
    } while (run->to != end);
    return false;
}
#endif

/*
 * Moves words into place, which may be where they are already, and folds them into the check. On
 * the way it follows the records, so that each frame can be read without the one before.
 */
FWPROF_SMALL static uint32_t fwprof_encode_words(uint32_t check, uint32_t *to, const uint32_t *from,
                                                 const uint32_t *end)
{
    struct fwprof_run run;
    run.to = to;
    run.from = from;
    run.check = check;
    do {
        if (fwprof_copy_run(&run, end))
            note_record(&fwprof_sampler, run.word, run.to);
    } while (run.to != end);
    return run.check;
}

FWPROF_INLINE uint32_t payload_room(size_t room)
{
    room -= FWPROF_FRAME_OVERHEAD_WORDS;
    return room < FWPROF_FRAME_MAX_PAYLOAD ? (uint32_t)room : FWPROF_FRAME_MAX_PAYLOAD;
}

FWPROF_SMALL size_t fwprof_encode_tables(uint32_t *payload, size_t room)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    const struct fwprof_tables *tables = sampler->config->tables;
    if (sampler->flush_step != FWPROF_FLUSHING_TABLES)
        tables->rewind();
    sampler->flush_step = FWPROF_FLUSHING_TABLES;
    return tables->read(payload, payload_room(room));
}

FWPROF_SMALL size_t fwprof_encode(uint32_t *frame, size_t room, size_t record_room, uint32_t least)
{
    struct fwprof_sampler_state *sampler = &fwprof_sampler;
    uint32_t *payload = frame + FWPROF_FRAME_HEAD_WORDS;
    uint32_t *from = sampler->next;
    uint32_t waiting = fwprof_ring_count(from);
    if (sampler->flush_step == FWPROF_NOT_FLUSHING) {
        if (sampler->flush_wanted) {
            sampler->flush_wanted = false;
            sampler->flush_step = FWPROF_FLUSHING_RECORDS;
            waiting = fwprof_ring_count(from);
        } else if (waiting < least && sampler->sequence != 0) {
            /* A header that is due waits too, or it might follow the one that tells of a stop. */
            return 0;
        }
    }

    uint32_t start;
    uint32_t words = 0;
    bool header_is_due = sampler->sequence % FWPROF_FRAMES_PER_HEADER == 0;
    bool of_records = !header_is_due && waiting && sampler->flush_step <= FWPROF_FLUSHING_RECORDS;
    if (of_records) {
        start = FWPROF_FRAME_MAGIC | FWPROF_FRAME_STEPPED_RECORDS << FWPROF_FRAME_KIND_SHIFT |
                (uint32_t)sampler->sent_downsampling << FWPROF_FRAME_DOWNSAMPLING_SHIFT;
        words = payload_room(record_room);
        if (words > (uint32_t)(sampler->end - from))
            words = (uint32_t)(sampler->end - from);
        if (words >= waiting) {
            words = waiting;
            /* On a slow wire there is always a later sample, and the flush would never end. */
            if (sampler->flush_step == FWPROF_FLUSHING_RECORDS)
                sampler->flush_step = FWPROF_FLUSHED_RECORDS;
        }
        sampler->next = from + words == sampler->end ? sampler->start : from + words;
        sampler->sent += words;
    } else {
        from = payload;
        start = FWPROF_FRAME_MAGIC | FWPROF_FRAME_TABLES << FWPROF_FRAME_KIND_SHIFT;
        if (!header_is_due && sampler->encode_tables)
            words = (uint32_t)sampler->encode_tables(payload, room);
        if (words == 0) {
            write_header(payload, !header_is_due, waiting);
            start = FWPROF_FRAME_MAGIC | FWPROF_FRAME_HEADER << FWPROF_FRAME_KIND_SHIFT;
            words = FWPROF_HEADER_SEED + 1;
#ifdef FWPROF_SEVERAL_CORES
            payload[FWPROF_HEADER_STARTED_AFTER] = sampler->started_after;
            words = FWPROF_HEADER_STARTED_AFTER + 1;
#endif
        }
    }
    uint32_t rest = of_records ? sampler->record_left : words;
    uint32_t *end = payload + words;
    frame[0] = start | words << FWPROF_FRAME_LENGTH_SHIFT;
    frame[1] = sampler->sequence++ << FWPROF_FRAME_SEQUENCE_SHIFT | (rest < words ? rest : words);
    sampler->boundary = (uintptr_t)payload + 4 * rest;
    *end = FWPROF_SIGN(fwprof_encode_words(
        fwprof_encode_words(FWPROF_CHECK_SEED, frame, frame, payload), payload, from, end));
    FWPROF_BARRIER();
    if (of_records)
        sampler->record_left = sampler->boundary > (uintptr_t)end
                                   ? (uint16_t)((sampler->boundary - (uintptr_t)end) / 4)
                                   : 0;
    return words + FWPROF_FRAME_OVERHEAD_WORDS;
}
