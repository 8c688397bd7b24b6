#include "decode/stream/core_stream.h"

#include "decode/events/packets.h"
#include "decode/stream/core_time.h"
#include "decode/stream/identity.h"
#include "decode/stream/records.h"
#include "decode/stream/snapshots.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    /* After a longer gap the target may have been reset, which only a header can tell. */
    LONGEST_SAFE_GAP = 64,
    FRAMES_PER_NOTABLE_LOSS = 20,
    HELD_FRAMES = 32,
};

/* Of the samples; a little overflow is usual while the downsampling settles. */
static const double notable_overflow = 0.01;

struct core_stream {
    struct sink *sink;
    struct stream_progress progress;
    struct stream_records records;
    struct tables_stream tables;
    struct packet_reader packets;
    struct core_time time;
    double duration; /* Of the whole capture. */

    bool in_step; /* Frames are known to belong to the last header's run. */
    uint32_t next_sequence;
    uint32_t header[FWPROF_HEADER_WORDS];
    /* Frames that wait for a header, in order. */
    struct frame held[HELD_FRAMES];
    size_t held_count;

    bool joined_late;
    bool catching_up; /* What the target drops now, it drops for having waited for the host. */
    bool timer_lost;
    bool rate_changed;
    uint64_t breaks;
    uint64_t lost_frames;
    uint64_t resets;
    uint64_t lost;         /* Samples that were sent, and did not come. */
    uint64_t lost_skipped; /* The skipped samples that those stood for, roughly. */
    uint64_t skipped;
    uint64_t overflowed;
    uint64_t record_words;
    uint32_t greatest_backlog;
    uint64_t told_dropped;
    uint64_t told_gaps;
};

static uint32_t frames_between(uint32_t earlier, uint32_t later)
{
    return (later - earlier) & FRAME_SEQUENCE_MASK;
}

static enum status read_frame(struct core_stream *stream, const struct frame *frame,
                              struct error *err)
{
    if (frame->sequence != stream->next_sequence) {
        stream->breaks++;
        stream->lost_frames += frames_between(stream->next_sequence, frame->sequence);
        stream_records_break(&stream->records);
        if (packet_reader_break(&stream->packets, err) != STATUS_OK)
            return STATUS_FAILED;
    }
    stream->next_sequence = (frame->sequence + 1) & FRAME_SEQUENCE_MASK;
    if (stream->records.version == 1 ? frame->kind == FWPROF_FRAME_RECORDS
                                     : frame->kind >= FWPROF_FRAME_STEPPED_RECORDS) {
        stream->record_words += frame->count;
        return stream_records_read(&stream->records, frame, err);
    }
    if (frame->kind == FWPROF_FRAME_EVENTS)
        return packet_reader_feed(&stream->packets, frame, err);
    if (frame->kind != FWPROF_FRAME_TABLES)
        return STATUS_OK;
    uint8_t bytes[sizeof frame->words];
    frame_words_to_bytes(frame->words, frame->count, frame->big_endian, bytes);
    return tables_stream_feed(&stream->tables, stream->sink, bytes, 4 * frame->count, err);
}

static void hold_frame(struct core_stream *stream, const struct frame *frame)
{
    size_t count = stream->held_count;
    if (count == HELD_FRAMES || (count && frames_between(stream->held[count - 1].sequence + 1,
                                                         frame->sequence) >= LONGEST_SAFE_GAP))
        count = 0;
    stream->held[count] = *frame;
    stream->held_count = count + 1;
}

/* Forgets the held frames unless they lead up to this header. */
static void check_held(struct core_stream *stream, const struct frame *header)
{
    size_t count = stream->held_count;
    if (count &&
        frames_between(stream->held[count - 1].sequence + 1, header->sequence) >= LONGEST_SAFE_GAP)
        stream->held_count = 0;
}

static bool is_first_of_run(const struct frame *header)
{
    return header->sequence == 0 && header->words[FWPROF_HEADER_SENT] == 0;
}

static bool continues_run(const struct core_stream *stream, const struct frame *header)
{
    static const enum fwprof_header_word fixed[] = {FWPROF_HEADER_CLOCK_HZ, FWPROF_HEADER_PERIOD,
                                                    FWPROF_HEADER_RUNTIME, FWPROF_HEADER_BUILD_ID};
    static const enum fwprof_header_word rising[] = {FWPROF_HEADER_SENT, FWPROF_HEADER_SKIPPED,
                                                     FWPROF_HEADER_OVERFLOWED};
    const struct frame *next = stream->held_count ? stream->held : header;
    bool same = stream->progress.has_header && !is_first_of_run(header) &&
                frames_between(stream->next_sequence, next->sequence) <= FRAME_SEQUENCE_MASK / 2;
    for (size_t i = 0; i < ARRAY_COUNT(fixed); i++)
        same = same && header->words[fixed[i]] == stream->header[fixed[i]];
    for (size_t i = 0; i < ARRAY_COUNT(rising); i++)
        same = same && header->words[rising[i]] - stream->header[rising[i]] <= INT32_MAX;
    return same;
}

static void set_rate(struct core_stream *stream, const uint32_t *words)
{
    struct capture_metadata *meta = stream->sink->meta;
    if (words[FWPROF_HEADER_PERIOD] == 0 || words[FWPROF_HEADER_CLOCK_HZ] == 0)
        return;
    double rate = (double)words[FWPROF_HEADER_CLOCK_HZ] / words[FWPROF_HEADER_PERIOD];
    if (!stream->progress.has_header || meta->rate == 0)
        meta->rate = rate;
    stream->records.scale = meta->rate / rate;
    stream->rate_changed |= stream->records.scale != 1;
}

static uint32_t event_hz_of(const struct frame *header)
{
    bool has_events = header->words[FWPROF_HEADER_FORMAT] & FWPROF_HEADER_HAS_EVENTS;
    return has_events && header->count > FWPROF_HEADER_EVENT_HZ
               ? header->words[FWPROF_HEADER_EVENT_HZ]
               : 0;
}

void core_stream_set_duration(struct core_stream *stream, double duration)
{
    double own = duration > 0 ? fmax(duration - stream->time.start, DBL_MIN) : 0;
    stream->duration = duration;
    stream->records.duration = stream->packets.duration = own;
}

static enum status begin_run(struct core_stream *stream, const struct frame *header,
                             struct error *err)
{
    struct stream_records *records = &stream->records;
    uint32_t format = header->words[FWPROF_HEADER_FORMAT];
    if (stream_records_settle(records, err) != STATUS_OK)
        return STATUS_FAILED;
    if (stream_check_header(stream->sink->image, header, err) != STATUS_OK &&
        stream_records_mismatch(records, err) != STATUS_OK) {
        stream->progress.replaced = stream->progress.has_header;
        return STATUS_FAILED;
    }

    bool first = is_first_of_run(header);
    bool was_reset = !first || !stream->progress.stopped || stream->held_count;
    if (!stream->progress.has_header)
        stream->joined_late = !first;
    else
        stream->resets += was_reset;
    if (packet_reader_restart(&stream->packets, was_reset, err) != STATUS_OK)
        return STATUS_FAILED;
    stream_records_restart(records);
    records->cost.has_gap = !first;
    stream_records_begin_run(records, format,
                             (uint64_t)header->words[FWPROF_HEADER_RUNTIME_HIGH] << 32 |
                                 header->words[FWPROF_HEADER_RUNTIME],
                             header->words[FWPROF_HEADER_CLOCK_HZ]);
    stream->packets.core = records->core;
    struct event_clock *clock = &records->timing.clock;
    event_clock_restart(clock, event_hz_of(header), clock->latest);
    const uint32_t *words = header->words;
    bool has_seed = header->count > FWPROF_HEADER_SEED && !(format & FWPROF_HEADER_HAS_EVENTS);
    stream_timing_set_seed(&records->timing, has_seed ? words[FWPROF_HEADER_SEED] : 0,
                           first ? 0
                                 : words[FWPROF_HEADER_SENT] + words[FWPROF_HEADER_SKIPPED] +
                                       words[FWPROF_HEADER_OVERFLOWED]);
    core_time_begin_run(&stream->time, stream->sink, clock, header, first, was_reset);
    core_stream_set_duration(stream, stream->duration);
    set_rate(stream, header->words);

    /* A ring that filled while nobody read it holds a few old samples of great weight. */
    stream->catching_up = !first && header->words[FWPROF_HEADER_OVERFLOWED];
    if (stream->catching_up)
        records->skip = header->words[FWPROF_HEADER_BACKLOG];
    clock->awaits_sample = stream->catching_up && !clock->has_origin;
    if (first || stream->catching_up)
        stream->held_count = 0;
    stream->next_sequence = stream->held_count ? stream->held[0].sequence : header->sequence;
    memcpy(stream->header, header->words, sizeof stream->header);
    if (first)
        stream->header[FWPROF_HEADER_SKIPPED] = stream->header[FWPROF_HEADER_OVERFLOWED] = 0;
    return STATUS_OK;
}

static void count_losses(struct core_stream *stream, const uint32_t *words, bool continues)
{
    uint32_t missing = words[FWPROF_HEADER_SENT] - stream->records.begun;
    if (continues && missing <= INT32_MAX) {
        stream->lost += missing;
        stream_timing_lose(&stream->records.timing, (uint64_t)missing * stream->records.weight);
        stream->lost_skipped += (uint64_t)missing * (stream->records.weight - 1);
    }
    stream->records.begun = words[FWPROF_HEADER_SENT];
    if (words[FWPROF_HEADER_BACKLOG] > stream->greatest_backlog)
        stream->greatest_backlog = words[FWPROF_HEADER_BACKLOG];
    if (!stream->catching_up) {
        stream->skipped += words[FWPROF_HEADER_SKIPPED] - stream->header[FWPROF_HEADER_SKIPPED];
        uint32_t overflowed =
            words[FWPROF_HEADER_OVERFLOWED] - stream->header[FWPROF_HEADER_OVERFLOWED];
        stream->overflowed += overflowed;
        stream_timing_lose(&stream->records.timing, overflowed);
    }
    if (continues && stream->records.skip == 0)
        stream->catching_up = false;
}

static enum status read_header(struct core_stream *stream, const struct frame *header,
                               struct error *err)
{
    uint32_t format = header->words[FWPROF_HEADER_FORMAT];
    uint32_t version = format & 0xff;
    if (version == 0 || version > FWPROF_WIRE_VERSION || header->count < FWPROF_HEADER_WORDS)
        return error_set(err,
                         "the stream is in version %" PRIu32 " of the format, and this fwprof "
                         "reads up to %u; use the fwprof that came with the firmware's runtime",
                         version, FWPROF_WIRE_VERSION);
    check_held(stream, header);
    bool continues = continues_run(stream, header);
    enum status status = continues ? STATUS_OK : begin_run(stream, header, err);
    for (size_t i = 0; status == STATUS_OK && i < stream->held_count; i++)
        status = read_frame(stream, &stream->held[i], err);
    stream->held_count = 0;
    if (status == STATUS_OK)
        status = read_frame(stream, header, err);
    if (status != STATUS_OK)
        return status;

    count_losses(stream, header->words, continues);
    memcpy(stream->header, header->words, sizeof stream->header);
    stream->timer_lost |= (format & FWPROF_HEADER_TIMER_LOST) != 0;
    stream->progress.stopped = format & FWPROF_HEADER_STOPPED;
    stream->progress.has_header = stream->in_step = true;
    return STATUS_OK;
}

static enum status take_frame(struct core_stream *stream, const struct frame *frame,
                              struct error *err)
{
    stream->progress.frames++;
    if (frame->kind == FWPROF_FRAME_HEADER)
        return read_header(stream, frame, err);
    stream->progress.stopped = false;
    if (frames_between(stream->next_sequence, frame->sequence) >= LONGEST_SAFE_GAP)
        stream->in_step = false;
    if (stream->in_step)
        return read_frame(stream, frame, err);
    hold_frame(stream, frame);
    return STATUS_OK;
}

enum status core_stream_take(struct core_stream *stream, const struct frame *frame,
                             struct error *err)
{
    enum status status = take_frame(stream, frame, err);
    core_time_follow(&stream->time, &stream->records.timing.clock, !stream->progress.stopped);
    return status;
}

/* Nine tenths of what got through, rounded down to two digits. */
static uint64_t rate_that_fits(const struct core_stream *stream)
{
    double kept = (double)(stream->records.kept + stream->lost);
    double share = kept / (kept + (double)(stream->skipped + stream->overflowed));
    /* What had piled up, and went out after the sampling ended, flatters a short run. */
    double emptied = stream->greatest_backlog - stream->header[FWPROF_HEADER_BACKLOG];
    share *= 1 - fmin(emptied / fmax((double)stream->record_words, 1), 0.5);
    return two_leading_digits((uint64_t)(0.9 * share * stream->sink->meta->rate));
}

static enum status warn_of_drops(const struct core_stream *stream, struct error *err)
{
    struct sink *sink = stream->sink;
    uint64_t dropped = stream->skipped + stream->overflowed;
    uint64_t lost = stream->lost + stream->records.broken;
    if (dropped == 0 && lost == 0)
        return STATUS_OK;
    if (dropped == 0)
        return sink_warn(sink, err, "dropped-samples",
                         "%" PRIu64 " samples were sent and did not arrive", lost);
    struct error note;
    error_write(&note,
                "the wire was too slow for %.0f samples a second, and the target dropped "
                "%" PRIu64,
                sink->meta->rate, dropped);
    double full = (double)stream->overflowed / (double)(stream->records.kept + dropped);
    if (full >= notable_overflow) {
        error_append(&note,
                     ", %" PRIu64 " of them while its memory was full, so that the code "
                     "that ran then is undercounted",
                     stream->overflowed);
    } else {
        error_append(&note, " by random downsampling; those kept stand for them, so the shares are "
                            "unbiased");
        if (stream->overflowed)
            error_append(&note, ", but for %.2g%% of the time in which its memory was full",
                         100 * full);
    }
    return sink_warn(sink, err, "dropped-samples",
                     "%s; a rate of %" PRIu64 " Hz would fit, or give it more memory and read "
                     "it more often",
                     note.text, rate_that_fits(stream));
}

static enum status warn(const struct core_stream *stream, struct error *err)
{
    struct sink *sink = stream->sink;
    enum status status = warn_of_drops(stream, err);
    if (status == STATUS_OK && stream->breaks)
        status =
            sink_warn(sink, err, "damaged-stream",
                      "the stream was damaged in %" PRIu64 " place%s, and the frames "
                      "there were left out; check the cable and the baud rate, and that "
                      "log text goes out only between frames%s",
                      stream->breaks, stream->breaks == 1 ? "" : "s",
                      stream->lost_frames * FRAMES_PER_NOTABLE_LOSS > stream->progress.frames
                          ? ". If something on the way changes certain bytes, the loss depends on "
                            "the code's address, and the shares are biased"
                          : "");
    if (status == STATUS_OK && stream->resets)
        status = sink_warn(sink, err, "target-reset",
                           "the target restarted %" PRIu64 " time%s, and what it had not yet "
                           "sent was lost",
                           stream->resets, stream->resets == 1 ? "" : "s");
    if (status == STATUS_OK && stream->rate_changed)
        status = sink_warn(sink, err, "rate-changed",
                           "the profiler was restarted at another rate; the later samples are "
                           "weighted to match the first");
    if (stream->timer_lost)
        sink_end(sink, ENDING_SILENT);
    if (status == STATUS_OK && stream->timer_lost)
        status = sink_warn(sink, err, "timer-stopped",
                           "the sampling timer was stopped or taken over, and the profile ends "
                           "there; a HAL or an RTOS often takes SysTick, so pick a spare timer");
    if (status == STATUS_OK)
        status = packet_reader_warn(&stream->packets, err);
    return status == STATUS_OK ? stream_records_warn(&stream->records, err) : status;
}

static double event_seconds(const struct core_stream *stream)
{
    double latest = stream->records.timing.clock.latest;
    return stream->records.duration > 0 ? fmin(latest, stream->records.duration) : latest;
}

/* `missing` is the periods for which no sample stands. */
static void set_times(const struct core_stream *stream, uint64_t missing)
{
    const struct sink *sink = stream->sink;
    struct capture_metadata *meta = sink->meta;
    double paused = stream_cost_paused(&stream->records.cost, missing);
    if (stream->records.timing.clock.hz > 0)
        meta->seconds = event_seconds(stream);
    else if (missing || paused > 0)
        meta->seconds =
            ((double)(sink->weight + missing) + stream->records.timing.surplus) / meta->rate +
            paused;
    meta->time_error = stream_timing_error(&stream->records.timing, meta->rate, paused);
    double in_handler = 0;
    meta->has_overhead = stream_cost_in_handler(&stream->records.cost, missing, &in_handler);
    meta->unseen_overhead = in_handler > 0 ? fmin(in_handler / meta->seconds, 1) : 0;
}

enum status core_stream_update(struct core_stream *stream, struct error *err)
{
    struct sink *sink = stream->sink;
    struct capture_metadata *meta = sink->meta;
    if (stream_records_settle(&stream->records, err) != STATUS_OK)
        return STATUS_FAILED;
    uint64_t missing = stream->overflowed + stream->lost + stream->records.broken;
    uint64_t dropped = stream->skipped + missing;
    uint64_t gaps = stream->breaks + stream->resets;
    struct event_stamp stamp = stream_records_stamp(&stream->records);
    if (sink_loss(sink, stamp, LOSS_SAMPLES, dropped - stream->told_dropped, err) != STATUS_OK ||
        sink_loss(sink, stamp, LOSS_GAPS, gaps - stream->told_gaps, err) != STATUS_OK)
        return STATUS_FAILED;
    stream->told_dropped = dropped;
    stream->told_gaps = gaps;
    if (meta->unit == UNIT_SAMPLES && meta->rate > 0)
        set_times(stream, missing + stream->lost_skipped + stream->records.broken_skipped);
    else if (stream->records.timing.clock.hz > 0)
        meta->seconds = event_seconds(stream);
    if (stream->records.extra_squares) {
        double weight = (double)(stream->records.kept + stream->skipped);
        meta->sample_weight = 1 + (double)stream->records.extra_squares / weight;
    }
    return warn(stream, err);
}

static enum status explain_no_samples(const struct core_stream *stream, struct error *err)
{
    if (stream->timer_lost)
        return error_set(err, "there are no samples, because the sampling timer was stopped or "
                              "taken over; a HAL or an RTOS often takes SysTick, so pick a spare "
                              "timer");
    if (!stream->progress.stopped || !stream->header[FWPROF_HEADER_PERIOD] ||
        stream->header[FWPROF_HEADER_SENT] || stream->header[FWPROF_HEADER_OVERFLOWED])
        return STATUS_OK;
    return error_set(err,
                     "there are no samples, because the timer never fired: the program ran for "
                     "less than a period at %.0f Hz, or interrupts were masked, or the vector "
                     "table lacks the profiler's handler",
                     stream->sink->meta->rate);
}

enum status core_stream_open(struct sink *sink, double duration, struct core_stream **stream,
                             struct error *err)
{
    struct core_stream *made = *stream = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(err);
    made->sink = sink;
    stream_records_open(&made->records, sink, duration);
    made->packets.sink = sink;
    made->packets.tasks = &made->records.tasks;
    made->packets.clock = &made->records.timing.clock;
    core_stream_set_duration(made, duration);
    return STATUS_OK;
}

void core_stream_free(struct core_stream *stream)
{
    if (!stream)
        return;
    stream_records_close(&stream->records);
    tables_stream_free(&stream->tables);
    free(stream);
}

void core_stream_abandon(struct core_stream *stream)
{
    struct error ignored;
    stream_records_settle(&stream->records, &ignored);
}

enum status core_stream_finish(struct core_stream *stream, bool whole, bool damaged,
                               const struct frame_finder *finder, struct error *err)
{
    struct sink *sink = stream->sink;
    enum status status = packet_reader_break(&stream->packets, err);
    if (stream->held_count || (damaged && !stream->progress.stopped))
        stream->breaks++;
    if (status == STATUS_OK && whole && stream->joined_late) {
        status = sink_loss(sink, UNSTAMPED, LOSS_GAPS, 1, err);
        if (status == STATUS_OK)
            status = sink_warn(sink, err, "late-join",
                               "the stream lacks its beginning, so the profile covers only the "
                               "later part of the run");
    }
    if (status == STATUS_OK)
        status = core_stream_update(stream, err);
    /* Only now, since any later byte could have cleared a suspicion. */
    struct error cause;
    if (status == STATUS_OK && finder->damaged_frames &&
        translation_explain(&finder->translations, stream->lost_frames, &cause))
        status = sink_warn(sink, err, "translated-stream", "%s", cause.text);
    if (status == STATUS_OK)
        status = tables_stream_finish(&stream->tables, sink, err);
    return status == STATUS_OK && sink_is_empty(sink) ? explain_no_samples(stream, err) : status;
}

struct stream_progress core_stream_progress(const struct core_stream *stream)
{
    struct stream_progress progress = stream->progress;
    progress.mismatch = stream->records.mismatch;
    /* A change that leaves the runtime where it was shows only later, in a word of sampled code. */
    progress.replaced |= progress.mismatch && stream->resets > 0;
    return progress;
}
