#include "decode/stream/records.h"

#include "decode/stream/identity.h"
#include "image/unmasking.h"

#include <math.h>
#include <string.h>

/* Samples within so long share a time, which leaves most of 10 ms for other errors. */
static const double tallied_seconds = 0.005;

struct wire_sample {
    uint64_t pc;
    uint32_t context;
    uint32_t count;
    bool has_stack; /* The records' `stacks` holds it. */
};

void stream_records_open(struct stream_records *records, struct sink *sink, double duration)
{
    records->sink = sink;
    records->duration = duration;
    records->stacks.image = sink->image;
    records->scale = 1;
    records->weight = 1;
}

void stream_records_close(struct stream_records *records)
{
    vector_free(&records->partial);
    stream_stacks_close(&records->stacks);
    stream_tasks_free(&records->tasks);
}

static bool is_packed(const struct stream_records *records, uint32_t head)
{
    return records->version > 1 && (head & FWPROF_RECORD_FORM_MASK) == FWPROF_RECORD_PACKED;
}

static size_t record_length(const struct stream_records *records, uint32_t head)
{
    if ((head & 3) == FWPROF_RECORD_LONG)
        return 1 + (size_t)(head >> 16);
    return is_packed(records, head) ? 1 : 1 + (head & 1);
}

static bool is_sample(uint32_t head)
{
    return (head & 3) != FWPROF_RECORD_LONG || (head >> 2 & 0x3f) == FWPROF_RECORD_SAMPLE;
}

static void count_broken(struct stream_records *records, uint64_t samples)
{
    records->broken += samples;
    stream_timing_lose(&records->timing, samples * records->weight);
    records->broken_skipped += samples * (records->weight - 1);
}

void stream_records_break(struct stream_records *records)
{
    count_broken(records, records->partial.count && is_sample(records->partial.items[0]));
    count_broken(records, stream_stacks_break(&records->stacks));
    records->partial.count = 0;
    records->late_count = 0;
    records->cost.has_gap = true;
    records->timing.has_next = records->timing.last_is_plain = false;
    records->timing.is_adrift = true;
}

void stream_records_begin_run(struct stream_records *records, uint32_t format, uint64_t runtime,
                              double clock_hz)
{
    records->version = format & 0xff;
    records->runtime = runtime;
    records->clock_hz = clock_hz;
    records->core = (uint8_t)(format >> 16);
    records->has_stacks = format & FWPROF_HEADER_HAS_STACKS;
    records->sink->meta->has_stacks |= records->has_stacks;
}

void stream_records_restart(struct stream_records *records)
{
    stream_records_break(records);
    stream_tasks_restart(&records->tasks);
    records->stacks.joined = false;
    records->skip = 0;
}

enum status stream_records_mismatch(struct stream_records *records, struct error *err)
{
    records->mismatch = true;
    return identity_excuse_in(records->sink, IDENTITY_OF_STREAM, err);
}

static double sample_rate(const struct stream_records *records)
{
    const struct capture_metadata *meta = records->sink->meta;
    return meta->unit == UNIT_SAMPLES ? meta->rate : 0;
}

struct event_stamp stream_records_stamp(const struct stream_records *records)
{
    bool has_time = sample_rate(records) > 0 || records->timing.clock.hz > 0;
    return (struct event_stamp){records->timing.clock.latest, has_time, records->core};
}

/* Of the middle of the next samples, which have that weight in all. */
static struct event_stamp stamp_next(struct stream_records *records, uint64_t weight, bool late)
{
    double rate = sample_rate(records);
    if (rate <= 0)
        return (struct event_stamp){.core = records->core};
    struct stream_timing *timing = &records->timing;
    /* A late one is the end of the time that it stands for. */
    double own = late ? (double)weight : ((double)weight + 1) / 2;
    double reckoned =
        ((double)records->sink->weight + own + timing->unsampled + timing->surplus) / rate +
        stream_cost_paused(&records->cost, 0);
    return (struct event_stamp){stream_timing_take(timing, reckoned, (double)weight / rate, late),
                                true, records->core};
}

/* What a sample stands for at that downsampling, which in version 1 is a power of two. */
static uint32_t weight_at(const struct stream_records *records, unsigned downsampling)
{
    if (records->version == 1)
        return UINT32_C(1) << (downsampling & 0xf);
    return fwprof_wire_weight(downsampling < FWPROF_MAX_DOWNSAMPLING ? downsampling
                                                                     : FWPROF_MAX_DOWNSAMPLING);
}

/* Runs at another rate than the first count for their time; the remainder carries over. */
static uint64_t weigh(struct stream_records *records, uint32_t count)
{
    uint64_t weight = (uint64_t)count * records->weight;
    records->kept += count;
    records->extra_squares += weight * (records->weight - 1);
    if (records->scale == 1)
        return weight;
    double scaled = records->remainder + (double)weight * records->scale;
    weight = scaled < (double)UINT32_MAX ? (uint64_t)scaled : UINT32_MAX;
    records->remainder = weight < UINT32_MAX ? scaled - (double)weight : 0;
    return weight;
}

static bool wants_samples(const struct stream_records *records)
{
    const struct sink *sink = records->sink;
    const struct stream_timing *timing = &records->timing;
    if (records->skip || sink_room(sink) == 0)
        return false;
    if (records->duration == 0)
        return true;
    if (timing->has_next)
        return timing->clock.offset + event_clock_since_origin(&timing->clock, timing->next) <=
               records->duration;
    /* As the capture's own duration is reckoned. */
    double paused = stream_cost_paused(&records->cost, 0);
    return (double)sink->weight + (paused > 0 ? timing->surplus : 0) <
           (records->duration - paused) * sink->meta->rate;
}

/* The recorder masks interrupts for moments, and that time is its own. */
static bool was_held_up_by_recorder(const struct stream_records *records, uint64_t pc)
{
    static const char prefix[] = "fwprof_";
    struct image_symbol function;
    return records->timing.clock.hz > 0 && image_function_at(records->sink->image, pc, &function) &&
           strncmp(function.name, prefix, strlen(prefix)) == 0 &&
           image_unmasking_before(records->sink->image, pc) != UNMASKS_NOTHING;
}

static enum status add_sample(struct stream_records *records, const struct wire_sample *wire,
                              struct error *err)
{
    if (stream_records_settle(records, err) != STATUS_OK)
        return STATUS_FAILED;
    bool wanted = wants_samples(records);
    if (wanted && records->timing.clock.hz > 0 && records->timing.is_adrift) {
        count_broken(records, 1);
        wanted = false;
    }
    uint32_t late_count = records->late_count;
    records->late_count = 0;
    records->cost.has_gap |= !wanted;
    records->cost.interrupts += wanted ? records->weight : 0;
    struct raw_sample sample = {
        .weight = wanted ? weigh(records, late_count ? late_count : wire->count) : 0,
        .addresses = &wire->pc,
        .depth = 1,
        .interrupt =
            wire->context >> FWPROF_CONTEXT_INTERRUPT_SHIFT & FWPROF_CONTEXT_INTERRUPT_MASK,
        .late = late_count || wire->context & FWPROF_CONTEXT_LATE,
        .delay = late_count && records->clock_hz > 0 ? records->late_ticks / records->clock_hz : 0,
    };
    if (wanted)
        stream_timing_pass(&records->timing, records->weight);
    if (sample.weight == 0) {
        records->timing.has_next = records->timing.last_is_plain = false;
        return STATUS_OK;
    }
    if (sample.late && late_count <= 1 && was_held_up_by_recorder(records, wire->pc))
        sample.late = false;
    uint32_t number = wire->context >> FWPROF_CONTEXT_TASK_SHIFT;
    enum status status =
        number ? stream_tasks_find(&records->tasks, records->sink, number, &sample.task, err)
               : STATUS_OK;
    if (status == STATUS_OK && records->has_stacks) {
        const struct unwind_result *stack = &records->stacks.result;
        if (!wire->has_stack)
            stream_stacks_take_copy(&records->stacks, NULL, 0, 0);
        status =
            stream_stacks_unwind(&records->stacks, wire->pc, sample.interrupt, number != 0, err);
        sample.addresses = stack->addresses;
        sample.depth = stack->depth;
        sample.callers = stack->end == UNWIND_COMPLETE ? STACK_ROOT : STACK_CUT_SHORT;
    }
    if (status != STATUS_OK)
        return status;
    return sink_sample(records->sink, stamp_next(records, sample.weight, sample.late), &sample,
                       err);
}

enum status stream_records_settle(struct stream_records *records, struct error *err)
{
    if (records->used_count == 0)
        return STATUS_OK;
    stream_timing_pass(&records->timing, records->tallied);
    struct event_stamp stamp = stamp_next(records, records->tallied, false);
    enum status status = STATUS_OK;
    for (size_t i = 0; i < records->used_count; i++) {
        struct stream_tally *tally = &records->tallies[records->used_tallies[i]];
        if (status == STATUS_OK)
            status = sink_known_pc(records->sink, stamp, &tally->known, tally->weight, err);
        tally->weight = 0;
    }
    records->used_count = 0;
    records->tallied = 0;
    return status;
}

/* Sends one ahead of the rest, for another address that needs its slot. */
static enum status evict_tally(struct stream_records *records, struct stream_tally *tally,
                               struct error *err)
{
    uint32_t weight = tally->weight;
    tally->weight = 0;
    records->tallied -= weight;
    stream_timing_pass(&records->timing, weight);
    return sink_known_pc(records->sink, stamp_next(records, weight, false), &tally->known, weight,
                         err);
}

/* Whether a plain sample needs no more than counting. */
static bool may_tally(const struct stream_records *records)
{
    return !records->sink->weight_limit && records->duration == 0 && !records->skip &&
           !records->has_stacks && records->scale == 1 && !records->late_count &&
           records->timing.clock.hz == 0;
}

/* Counts the run of plain samples at `*at`, and steps over it. */
static enum status tally_run(struct stream_records *records, const struct frame *frame, size_t *at,
                             struct error *err)
{
    bool drops_times = records->sink->drops_times;
    uint64_t most = INT32_MAX / 2;
    if (!drops_times)
        most = (uint64_t)fmin(tallied_seconds * sample_rate(records), (double)most);
    size_t end = *at;
    for (; end < frame->count && !(frame->words[end] & 1); end++) {
        uint32_t pc = frame->words[end];
        uint16_t slot = pc >> 1 & (ARRAY_COUNT(records->tallies) - 1);
        struct stream_tally *tally = &records->tallies[slot];
        if (records->tallied + records->weight > most &&
            stream_records_settle(records, err) != STATUS_OK)
            return STATUS_FAILED;
        if (tally->weight == 0)
            records->used_tallies[records->used_count++] = slot;
        else if (tally->known.pc != pc && evict_tally(records, tally, err) != STATUS_OK)
            return STATUS_FAILED;
        if (tally->known.pc != pc)
            tally->known = (struct known_pc){pc};
        tally->weight += records->weight;
        records->tallied += records->weight;
    }
    records->begun += (uint32_t)(end - *at);
    records->cost.interrupts += (end - *at) * records->weight;
    weigh(records, (uint32_t)(end - *at));
    *at = end;
    return STATUS_OK;
}

static enum status read_packed_stack(struct stream_records *records, const uint32_t *record,
                                     struct error *err)
{
    uint64_t lost = 0;
    enum unpack_result result = stream_stacks_take_packed(&records->stacks, record, &lost);
    count_broken(records, lost);
    if (result == UNPACK_UNUSABLE) {
        records->late_count = 0;
        records->cost.has_gap = true;
        records->timing.has_next = records->timing.last_is_plain = false;
    }
    if (result != UNPACK_SAMPLE)
        return result == UNPACK_NO_MEMORY ? error_no_memory(err) : STATUS_OK;
    const struct stack_unpacker *unpacker = &records->stacks.unpacker;
    return add_sample(records, &(struct wire_sample){unpacker->pc, unpacker->context, 1, true},
                      err);
}

static enum status read_long_record(struct stream_records *records, uint32_t head,
                                    const uint32_t *words, struct error *err)
{
    size_t count = head >> 16;
    unsigned kind = head >> 2 & 0x3f;
    unsigned argument = head >> 8 & 0xff;
    if (kind == FWPROF_RECORD_MORE_STACK ||
        (kind == FWPROF_RECORD_SAMPLE && argument & FWPROF_STACK_PACKED))
        return read_packed_stack(records, words - 1, err);
    if (kind == FWPROF_RECORD_SAMPLE && count >= FWPROF_SAMPLE_WORDS) {
        struct wire_sample sample = {
            .pc = (uint64_t)words[3] << 32 | words[2],
            .context = words[0],
            .count = words[1],
            .has_stack = true,
        };
        stream_stacks_take_copy(&records->stacks, words + FWPROF_SAMPLE_WORDS,
                                count - FWPROF_SAMPLE_WORDS, argument);
        return add_sample(records, &sample, err);
    }
    if (kind == FWPROF_RECORD_CODE && count >= 2) {
        uint64_t address = (count > 2 ? (uint64_t)words[2] << 32 : 0) | words[1];
        if (identity_compare_word(IDENTITY_OF_STREAM, records->sink->image, address, words[0],
                                  err) != STATUS_OK)
            return stream_records_mismatch(records, err);
    }
    if (kind == FWPROF_RECORD_TASK)
        return stream_tasks_read(&records->tasks, records->sink, records->version, words - 1, err);
    if (kind == FWPROF_RECORD_DOWNSAMPLING)
        records->weight = weight_at(records, argument);
    if (kind == FWPROF_RECORD_LATE && count >= 2) {
        records->late_ticks = words[0];
        records->late_count = words[1];
    }
    if (kind == FWPROF_RECORD_TIME && !records->skip)
        stream_timing_read(&records->timing, words - 1);
    if (kind == FWPROF_RECORD_COST && count >= 2)
        stream_cost_read(&records->cost, words, records->clock_hz);
    return STATUS_OK;
}

static enum status read_record(struct stream_records *records, const uint32_t *words,
                               struct error *err)
{
    if ((words[0] & 3) == FWPROF_RECORD_LONG)
        return read_long_record(records, words[0], words + 1, err);
    struct wire_sample sample = {.pc = words[0], .count = 1};
    if (is_packed(records, words[0])) {
        sample.pc = records->runtime >> FWPROF_PACKED_PC_BITS << FWPROF_PACKED_PC_BITS |
                    (words[0] >> (32 - FWPROF_PACKED_PC_BITS) & ~UINT32_C(1));
        sample.context = (words[0] >> FWPROF_PACKED_TASK_SHIFT & FWPROF_PACKED_TASK_MASK)
                         << FWPROF_CONTEXT_TASK_SHIFT;
    } else if (words[0] & 1) {
        sample.context = words[0];
        sample.pc = words[1];
    }
    return add_sample(records, &sample, err);
}

static enum status keep_partial(struct stream_records *records, const uint32_t *words, size_t count,
                                struct error *err)
{
    size_t held = records->partial.count;
    if (!vector_resize(&records->partial, held + count))
        return error_no_memory(err);
    memcpy(records->partial.items + held, words, count * sizeof *words);
    return STATUS_OK;
}

static enum status continue_partial(struct stream_records *records, const struct frame *frame,
                                    struct error *err)
{
    size_t left = record_length(records, records->partial.items[0]) - records->partial.count;
    if (frame->continued != (left < frame->count ? left : frame->count)) {
        stream_records_break(records);
        return STATUS_OK;
    }
    enum status status = keep_partial(records, frame->words, frame->continued, err);
    if (status != STATUS_OK || left > frame->continued)
        return status;
    records->partial.count = 0;
    return read_record(records, records->partial.items, err);
}

enum status stream_records_read(struct stream_records *records, const struct frame *frame,
                                struct error *err)
{
    records->weight = weight_at(records, frame->downsampling);
    enum status status = records->partial.count ? continue_partial(records, frame, err) : STATUS_OK;
    size_t at = frame->continued;
    while (status == STATUS_OK && at < frame->count) {
        const uint32_t *words = frame->words + at;
        if (!(words[0] & 1) && may_tally(records)) {
            status = tally_run(records, frame, &at, err);
            continue;
        }
        size_t length = record_length(records, words[0]);
        records->begun += is_sample(words[0]);
        if (length > frame->count - at)
            status = keep_partial(records, words, frame->count - at, err);
        else
            status = read_record(records, words, err);
        at += length;
    }
    records->skip -= records->skip < frame->count ? records->skip : frame->count;
    return status;
}

enum status stream_records_read_all(struct stream_records *records, const uint32_t *words,
                                    size_t count, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t at = 0, length; status == STATUS_OK && at < count &&
                                (length = record_length(records, words[at])) <= count - at;
         at += length)
        status = read_record(records, words + at, err);
    return status;
}

void stream_records_find_first_time(struct stream_records *records, const uint32_t *words,
                                    size_t count)
{
    const uint32_t *time = NULL;
    for (size_t at = 0, length;
         at < count && (length = record_length(records, words[at])) <= count - at; at += length) {
        uint32_t head = words[at];
        if ((uint8_t)head == FWPROF_RECORD_HEAD(FWPROF_RECORD_TIME, 0, 0))
            time = words + at;
        if (time && is_sample(head) && (!records->has_stacks || head >> 8 & FWPROF_STACK_WHOLE)) {
            stream_timing_read(&records->timing, time);
            return;
        }
    }
}

enum status stream_records_warn(const struct stream_records *records, struct error *err)
{
    const struct stream_cost *cost = &records->cost;
    double pause = cost->measured ? cost->paused / (double)cost->measured : 0;
    if (stream_timing_warn(&records->timing, pause, records->sink, err) != STATUS_OK)
        return STATUS_FAILED;
    return stream_stacks_warn(&records->stacks, records->sink, err);
}
