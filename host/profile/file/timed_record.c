#include "profile/file/timed_record.h"

#include <string.h>

enum {
    FULL_ENTRIES = 4096
};

/* About 146 years, which leaves room to add two times. */
static const uint64_t latest_tick = UINT64_C(1) << 62;
static const double latest_second = 4e9;

struct open_track {
    enum record_kind kind;
    struct timed_header header;
    /* The last sample, while others may still follow it. */
    struct sample held; /* None, with no weight. */
    double seconds;
    uint32_t followers;
    size_t size;
    uint8_t entries[FULL_ENTRIES + ENTRY_MAX_SIZE];
};

static void end_record(struct timed_encoder *encoder, struct open_track *track, struct buffer *out)
{
    struct timed_header *header = &track->header;
    const uint64_t numbers[] = {header->core,   header->sequence,
                                header->first,  header->last - header->first,
                                header->amount, header->kinds};
    buffer_truncate(&encoder->payload, 0);
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
        buffer_varint(&encoder->payload, numbers[i]);
    buffer_append(&encoder->payload, track->entries, track->size);
    record_append(out, track->kind, &encoder->payload);
    header->sequence++;
    header->amount = 0;
    header->kinds = 0;
    track->size = 0;
}

static uint8_t *put_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

static inline void put_entry(struct open_track *track, double seconds, unsigned kind,
                             const uint64_t *fields, size_t count)
{
    struct timed_header *header = &track->header;
    uint64_t time =
        (uint64_t)(int64_t)(seconds > 0 ? (seconds < latest_second ? seconds : latest_second) *
                                                  TICKS_PER_SECOND +
                                              0.5
                                        : 0);
    time = time < header->last ? header->last : time;
    if (track->size == 0)
        header->first = header->last = time;
    while (count > 0 && fields[count - 1] == 0)
        count--;
    uint8_t *to = track->entries + track->size;
    *to++ = (uint8_t)(kind | count << ENTRY_KIND_BITS);
    to = put_varint(to, time - header->last);
    for (size_t i = 0; i < count; i++)
        to = put_varint(to, fields[i]);
    track->size = (size_t)(to - track->entries);
    header->last = time;
    header->kinds |= UINT64_C(1) << kind;
}

static void put_held_sample(struct open_track *track)
{
    const struct sample *sample = &track->held;
    if (!sample->weight)
        return;
    const uint64_t fields[SAMPLE_FIELDS] = {
        [FIELD_STACK] = sample->stack,
        [FIELD_TASK] = sample->context.task,
        [FIELD_MORE_WEIGHT] = sample->weight - 1,
        [FIELD_FLAGS] = sample->context.flags,
        [FIELD_INTERRUPT] = sample->context.interrupt,
        [FIELD_DELAY] = saturating_round((double)sample->longest_delay * TICKS_PER_SECOND),
        [FIELD_FOLLOWERS] = track->followers,
    };
    bool is_plain = !(fields[FIELD_FLAGS] | fields[FIELD_INTERRUPT] | fields[FIELD_DELAY] |
                      fields[FIELD_FOLLOWERS]);
    put_entry(track, track->seconds, 0, fields, is_plain ? FIELD_FLAGS : SAMPLE_FIELDS);
    track->header.amount += sample->weight * (track->followers + 1);
    track->held.weight = 0;
}

static void put_sample(struct open_track *track, double seconds, const struct sample *sample)
{
    const struct sample *held = &track->held;
    if (sample->stack == held->stack + track->followers + 1 && sample->weight == held->weight &&
        seconds == track->seconds && track->followers < MAX_FOLLOWERS &&
        sample->longest_delay == held->longest_delay &&
        memcmp(&sample->context, &held->context, sizeof held->context) == 0) {
        track->followers++;
        return;
    }
    put_held_sample(track);
    track->held = *sample;
    track->seconds = seconds;
    track->followers = 0;
}

static void put_trace(struct open_track *track, double seconds, const struct trace_event *trace)
{
    uint64_t doubled = (uint64_t)trace->value << 1;
    const uint64_t fields[TRACE_FIELDS] = {
        [FIELD_ID] = trace->id,
        [FIELD_VALUE] = trace->value < 0 ? ~doubled : doubled,
        [FIELD_REASON] = trace->block.reason,
        [FIELD_OBJECT] = trace->block.object,
        [FIELD_HOLDER] = trace->block.holder,
    };
    put_entry(track, seconds, trace->kind, fields, TRACE_FIELDS);
    track->header.amount += !trace_is_gap(trace->kind);
}

void timed_encoder_add(struct timed_encoder *encoder, const struct event *event, struct buffer *out)
{
    bool is_trace = event->kind == EVENT_TRACE;
    if (!event->stamp.has_time ||
        !(is_trace || (event->kind == EVENT_SAMPLE && event->sample.weight)))
        return;
    enum record_kind kind = is_trace ? RECORD_TRACE : RECORD_TIMED_SAMPLES;
    struct open_track **place = &encoder->tracks[track_number(kind, event->stamp.core)];
    if (!*place) {
        *place = calloc(1, sizeof **place);
        out->failed |= !*place;
        if (!*place)
            return;
        (*place)->kind = kind;
        (*place)->header.core = event->stamp.core;
        encoder->used = true;
    }
    if (is_trace)
        put_trace(*place, event->stamp.time, &event->trace);
    else
        put_sample(*place, event->stamp.time, &event->sample);
    if ((*place)->size >= FULL_ENTRIES)
        end_record(encoder, *place, out);
}

void timed_encoder_flush(struct timed_encoder *encoder, struct buffer *out)
{
    for (size_t i = 0; i < TRACK_COUNT; i++) {
        if (encoder->tracks[i])
            put_held_sample(encoder->tracks[i]);
        if (encoder->tracks[i] && encoder->tracks[i]->size)
            end_record(encoder, encoder->tracks[i], out);
    }
}

void timed_encoder_free(struct timed_encoder *encoder)
{
    for (size_t i = 0; i < TRACK_COUNT; i++)
        free(encoder->tracks[i]);
    buffer_free(&encoder->payload);
}

struct timed_header timed_header_take(struct cursor *payload)
{
    struct timed_header header = {.core = cursor_varint(payload)};
    header.sequence = cursor_varint(payload);
    header.first = cursor_varint(payload);
    header.last = saturating_add(header.first, cursor_varint(payload));
    header.amount = cursor_varint(payload);
    header.kinds = cursor_varint(payload);
    payload->failed |= header.core > UINT8_MAX || header.last > latest_tick;
    return header;
}

unsigned timed_entry_take(struct cursor *payload, uint64_t *time, uint64_t fields[ENTRY_MAX_FIELDS])
{
    unsigned tag = cursor_u8(payload);
    *time = saturating_add(*time, cursor_varint(payload));
    memset(fields, 0, ENTRY_MAX_FIELDS * sizeof *fields);
    for (unsigned i = 0; i < tag >> ENTRY_KIND_BITS; i++)
        fields[i] = cursor_varint(payload);
    return tag & ((1U << ENTRY_KIND_BITS) - 1);
}
