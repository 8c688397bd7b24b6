#include "profile/file/replay.h"

#include "profile/file/timed_index.h"

#include <math.h>
#include <string.h>

/* Reads one track. Each has its own place in the file, so cores merge however far apart they lie.
 */
struct track_reader {
    const struct track_index *track;
    const struct map *numbers;
    struct input input;
    struct record_reader records;
    struct cursor entries;
    bool started;
    struct timed_header header;
    uint64_t time;
    struct event event; /* The next one, at `time`. */
    uint64_t fields[ENTRY_MAX_FIELDS];
    bool ended;
};

static double seconds_of(uint64_t ticks)
{
    return (double)ticks / TICKS_PER_SECOND;
}

/* The first tick that is not before that time. */
static uint64_t ticks_of(double seconds)
{
    uint64_t ticks = saturating_round(seconds * TICKS_PER_SECOND);
    return saturating_add(ticks, seconds_of(ticks) < seconds);
}

static bool is_chosen(const struct profile *profile, const struct track_index *track)
{
    return !profile->meta.core_chosen || track->core == profile->meta.chosen_core;
}

struct timed_contents replay_contents(const struct profile *profile)
{
    struct timed_contents contents = {0};
    for (size_t i = 0; profile->timed && i < profile->timed->tracks.count; i++) {
        const struct track_index *track = &profile->timed->tracks.items[i];
        if (!is_chosen(profile, track))
            continue;
        if (track->kind == RECORD_TRACE)
            contents.kinds |= (uint32_t)track->kinds;
        else
            contents.weight = saturating_add(contents.weight, track->amount);
        double first = seconds_of(track->first_time);
        contents.first = !contents.cores || first < contents.first ? first : contents.first;
        contents.cores = track->core >= contents.cores ? track->core + 1U : contents.cores;
        contents.last = fmax(contents.last, seconds_of(track->last_time));
        contents.end = fmax(contents.end, seconds_of(track->last_time + 1));
    }
    if (profile->timed)
        contents.end = fmax(contents.end, profile->timed->seconds);
    return contents;
}

double replay_trace_end(const struct profile *profile, uint8_t core)
{
    /* An emulator sees all, so where it has no event, nothing has changed. */
    if (profile->meta.unit == UNIT_INSTRUCTIONS)
        return replay_contents(profile).end;
    for (size_t i = 0; profile->timed && i < profile->timed->tracks.count; i++) {
        const struct track_index *track = &profile->timed->tracks.items[i];
        if (track->kind == RECORD_TRACE && track->core == core)
            return seconds_of(track->last_time);
    }
    return 0;
}

double replay_resolution(const struct profile *profile)
{
    if (profile->meta.time_error > 0)
        return profile->meta.time_error;
    if (!profile->trace_events)
        return USUAL_TIME_RESOLUTION;
    return profile->meta.unit == UNIT_INSTRUCTIONS ? TRACED_TIME_RESOLUTION : 0;
}

bool profile_is_cut(const struct profile *profile)
{
    return profile->range.from > 0 || isfinite(profile->range.to);
}

struct time_range replay_extent(const struct profile *profile)
{
    return (struct time_range){profile->range.from,
                               fmin(profile->range.to, replay_contents(profile).end)};
}

enum status replay_check(const struct profile *profile, struct error *err)
{
    const char *method = profile->meta.method;
    if (profile->timed && profile->timed->is_lost)
        return error_set(err,
                         "the times of a capture cannot be read from a pipe; save it to a file");
    if (profile->timed)
        return STATUS_OK;
    if (profile->is_merged)
        return error_set(err, "merged captures have no common time; name one file");
    error_write(err, "the capture has no times: ");
    if (strcmp(method, "tables") == 0 || profile->meta.unit == UNIT_TICKS)
        error_append(err, "the target summed them in its tables; stream samples or events instead");
    else
        error_append(err, "it was made with --no-times, by `top` or an older fwprof, or from a "
                          "file that holds none; record it again");
    return STATUS_FAILED;
}

/* 0 where the record that defined it is lost. */
static uint32_t number_of(const struct track_reader *reader, enum record_kind kind, uint64_t number)
{
    uint32_t ours = number ? map_get(reader->numbers, kind, number) : 0;
    return ours == MAP_NONE ? 0 : ours;
}

static uint32_t stack_of(const struct track_reader *reader, uint64_t number)
{
    uint32_t stack =
        number < STACK_FIRST ? (uint32_t)number : map_get(reader->numbers, RECORD_FRAMES, number);
    return stack == MAP_NONE ? STACK_CUT_SHORT : stack;
}

static void make_sample(struct track_reader *reader, const uint64_t *fields)
{
    reader->event.kind = EVENT_SAMPLE;
    reader->event.sample = (struct sample){
        saturating_add(fields[FIELD_MORE_WEIGHT], 1),
        stack_of(reader, fields[FIELD_STACK]),
        {number_of(reader, RECORD_TASKS, fields[FIELD_TASK]), (uint16_t)fields[FIELD_INTERRUPT],
         reader->track->core, (uint8_t)fields[FIELD_FLAGS]},
        (float)seconds_of(fields[FIELD_DELAY]),
    };
}

static void make_trace(struct track_reader *reader, enum trace_kind kind, const uint64_t *fields)
{
    uint64_t id = fields[FIELD_ID];
    uint64_t half = fields[FIELD_VALUE] >> 1;
    struct trace_event *trace = &reader->event.trace;
    reader->event.kind = EVENT_TRACE;
    *trace = (struct trace_event){kind, .value = (int64_t)(fields[FIELD_VALUE] & 1 ? ~half : half)};
    switch (kind) {
    case TRACE_BLOCK:
        if (fields[FIELD_REASON] < BLOCK_REASON_COUNT)
            trace->block.reason = (enum block_reason)fields[FIELD_REASON];
        trace->block.object = number_of(reader, RECORD_LABELS, fields[FIELD_OBJECT]);
        trace->block.holder = number_of(reader, RECORD_TASKS, fields[FIELD_HOLDER]);
        trace->id = number_of(reader, RECORD_TASKS, id);
        break;
    case TRACE_SWITCH:
    case TRACE_READY:
        trace->id = number_of(reader, RECORD_TASKS, id);
        break;
    case TRACE_INTERRUPT_ENTER:
    case TRACE_INTERRUPT_EXIT:
        trace->id = (uint16_t)id;
        break;
    case TRACE_FUNCTION_ENTER:
        trace->id = stack_of(reader, id);
        break;
    default:
        trace->id = number_of(reader, RECORD_LABELS, id);
    }
}

/* `*missed` says whether records of the track were lost before this one. */
static enum status next_record(struct track_reader *reader, bool *missed, struct error *err)
{
    const struct track_index *track = reader->track;
    /* The file may have grown since it was loaded, and the profile knows nothing of that part. */
    while (!reader->started || reader->records.offset < track->last_offset) {
        unsigned kind;
        enum status status = record_next(&reader->records, &kind, &reader->entries, err);
        if (status != STATUS_OK)
            return status;
        if (kind != track->kind)
            continue;
        struct timed_header header = timed_header_take(&reader->entries);
        if (reader->entries.failed || header.core != track->core)
            continue;
        *missed = reader->started && header.sequence != reader->header.sequence + 1;
        reader->header = header;
        reader->started = true;
        return STATUS_OK;
    }
    return STATUS_END;
}

static enum status advance(struct track_reader *reader, struct error *err)
{
    bool is_trace = reader->track->kind == RECORD_TRACE;
    uint64_t *fields = reader->fields;
    if (!is_trace && fields[FIELD_FOLLOWERS] > 0 && fields[FIELD_FOLLOWERS] <= MAX_FOLLOWERS) {
        fields[FIELD_FOLLOWERS]--;
        reader->event.sample.stack = stack_of(reader, ++fields[FIELD_STACK]);
        return STATUS_OK;
    }
    unsigned kind = TRACE_KIND_COUNT;
    while (kind >= (is_trace ? TRACE_KIND_COUNT : 1)) {
        if (reader->entries.left && !reader->entries.failed) {
            uint64_t *time = &reader->header.first;
            kind = timed_entry_take(&reader->entries, time, fields);
            reader->entries.failed |= *time > reader->header.last;
            if (reader->entries.failed)
                kind = TRACE_KIND_COUNT;
            else if (*time > reader->time)
                reader->time = *time;
            continue;
        }
        bool broken = reader->entries.failed;
        bool missed = false;
        enum status status = next_record(reader, &missed, err);
        reader->ended = status == STATUS_END;
        if (status != STATUS_OK)
            return reader->ended ? STATUS_OK : status;
        if (is_trace && (broken || missed)) {
            memset(fields, 0, sizeof reader->fields);
            kind = TRACE_GAP;
        }
    }
    reader->event.stamp = (struct event_stamp){seconds_of(reader->time), true, reader->track->core};
    if (is_trace)
        make_trace(reader, (enum trace_kind)kind, fields);
    else
        make_sample(reader, fields);
    return STATUS_OK;
}

static enum status start(struct track_reader *reader, const struct timed_index *index,
                         const struct track_index *track, uint64_t from, struct error *err)
{
    uint64_t offset = track_offset_before(track, from);
    reader->track = track;
    reader->numbers = &index->numbers;
    reader->records = (struct record_reader){&reader->input, .recognised = true,
                                             .window_offset = offset, .started = true};
    enum status status = input_open_again(&reader->input, &index->input, offset, err);
    return status == STATUS_OK ? advance(reader, err) : status;
}

static enum status merge_tracks(struct track_reader *readers, size_t count, uint64_t from,
                                uint64_t to, struct event_consumer consumer, struct error *err)
{
    enum status status = STATUS_OK;
    while (status == STATUS_OK) {
        struct track_reader *next = NULL;
        for (size_t i = 0; i < count; i++) {
            if (!readers[i].ended && (!next || readers[i].time < next->time))
                next = &readers[i];
        }
        if (!next || next->time >= to)
            break;
        if (next->time >= from)
            status = consumer.take(consumer.context, &next->event, err);
        if (status == STATUS_OK)
            status = advance(next, err);
    }
    return status == STATUS_END ? STATUS_OK : status;
}

enum status replay(const struct profile *profile, struct time_range range, unsigned content,
                   struct event_consumer consumer, struct error *err)
{
    enum status status = replay_check(profile, err);
    if (status != STATUS_OK)
        return status;
    const struct timed_index *index = profile->timed;
    struct track_reader *readers = calloc(index->tracks.count, sizeof *readers);
    if (!readers)
        return error_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; status == STATUS_OK && i < index->tracks.count; i++) {
        const struct track_index *track = &index->tracks.items[i];
        if (is_chosen(profile, track) &&
            content & (track->kind == RECORD_TRACE ? REPLAY_TRACE : REPLAY_SAMPLES))
            status = start(&readers[count++], index, track, ticks_of(range.from), err);
    }
    if (status == STATUS_OK)
        status =
            merge_tracks(readers, count, ticks_of(range.from), ticks_of(range.to), consumer, err);
    for (size_t i = 0; i < count; i++) {
        record_reader_free(&readers[i].records);
        input_close(&readers[i].input);
    }
    free(readers);
    return status;
}

enum status profile_keep_time(struct profile *profile, struct time_range range, struct error *err)
{
    struct capture_metadata meta = profile->meta;
    profile_reset(profile);
    profile->meta = meta;
    profile->meta.has_calls = false;
    profile->range = range;
    range = replay_extent(profile);
    profile->meta.seconds = fmax(range.to - range.from, 0);
    return replay(profile, range, REPLAY_SAMPLES, profile_sink(profile, NULL).consumers[0], err);
}
