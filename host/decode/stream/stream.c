#include "decode/stream/stream.h"

#include "decode/events/packets.h"
#include "decode/stream/identity.h"
#include "decode/stream/records.h"
#include "decode/stream/snapshots.h"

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

struct stream_decoder {
    struct sink *sink;
    struct stream_progress progress;
    struct frame_finder finder;
    struct stream_records records;
    struct tables_stream tables;
    struct packet_reader packets;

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

static enum status read_frame(struct stream_decoder *decoder, const struct frame *frame,
                              struct error *err)
{
    if (frame->sequence != decoder->next_sequence) {
        decoder->breaks++;
        decoder->lost_frames += frames_between(decoder->next_sequence, frame->sequence);
        stream_records_break(&decoder->records);
        if (packet_reader_break(&decoder->packets, err) != STATUS_OK)
            return STATUS_FAILED;
    }
    decoder->next_sequence = (frame->sequence + 1) & FRAME_SEQUENCE_MASK;
    if (decoder->records.version == 1 ? frame->kind == FWPROF_FRAME_RECORDS
                                      : frame->kind >= FWPROF_FRAME_STEPPED_RECORDS) {
        decoder->record_words += frame->count;
        return stream_records_read(&decoder->records, frame, err);
    }
    if (frame->kind == FWPROF_FRAME_EVENTS)
        return packet_reader_feed(&decoder->packets, frame, err);
    if (frame->kind != FWPROF_FRAME_TABLES)
        return STATUS_OK;
    uint8_t bytes[sizeof frame->words];
    frame_words_to_bytes(frame->words, frame->count, frame->big_endian, bytes);
    return tables_stream_feed(&decoder->tables, decoder->sink, bytes, 4 * frame->count, err);
}

static void hold_frame(struct stream_decoder *decoder, const struct frame *frame)
{
    size_t count = decoder->held_count;
    if (count == HELD_FRAMES || (count && frames_between(decoder->held[count - 1].sequence + 1,
                                                         frame->sequence) >= LONGEST_SAFE_GAP))
        count = 0;
    decoder->held[count] = *frame;
    decoder->held_count = count + 1;
}

/* Forgets the held frames unless they lead up to this header. */
static void check_held(struct stream_decoder *decoder, const struct frame *header)
{
    size_t count = decoder->held_count;
    if (count &&
        frames_between(decoder->held[count - 1].sequence + 1, header->sequence) >= LONGEST_SAFE_GAP)
        decoder->held_count = 0;
}

static bool is_first_of_run(const struct frame *header)
{
    return header->sequence == 0 && header->words[FWPROF_HEADER_SENT] == 0;
}

static bool continues_run(const struct stream_decoder *decoder, const struct frame *header)
{
    static const enum fwprof_header_word fixed[] = {FWPROF_HEADER_CLOCK_HZ, FWPROF_HEADER_PERIOD,
                                                    FWPROF_HEADER_RUNTIME, FWPROF_HEADER_BUILD_ID};
    static const enum fwprof_header_word rising[] = {FWPROF_HEADER_SENT, FWPROF_HEADER_SKIPPED,
                                                     FWPROF_HEADER_OVERFLOWED};
    const struct frame *next = decoder->held_count ? decoder->held : header;
    bool same = decoder->progress.has_header && !is_first_of_run(header) &&
                frames_between(decoder->next_sequence, next->sequence) <= FRAME_SEQUENCE_MASK / 2;
    for (size_t i = 0; i < ARRAY_COUNT(fixed); i++)
        same = same && header->words[fixed[i]] == decoder->header[fixed[i]];
    for (size_t i = 0; i < ARRAY_COUNT(rising); i++)
        same = same && header->words[rising[i]] - decoder->header[rising[i]] <= INT32_MAX;
    return same;
}

static void set_rate(struct stream_decoder *decoder, const uint32_t *words)
{
    struct capture_metadata *meta = decoder->sink->meta;
    if (words[FWPROF_HEADER_PERIOD] == 0 || words[FWPROF_HEADER_CLOCK_HZ] == 0)
        return;
    double rate = (double)words[FWPROF_HEADER_CLOCK_HZ] / words[FWPROF_HEADER_PERIOD];
    if (!decoder->progress.has_header || meta->rate == 0)
        meta->rate = rate;
    decoder->records.scale = meta->rate / rate;
    decoder->rate_changed |= decoder->records.scale != 1;
}

static uint32_t event_hz_of(const struct frame *header)
{
    bool has_events = header->words[FWPROF_HEADER_FORMAT] & FWPROF_HEADER_HAS_EVENTS;
    return has_events && header->count > FWPROF_HEADER_EVENT_HZ
               ? header->words[FWPROF_HEADER_EVENT_HZ]
               : 0;
}

static enum status begin_run(struct stream_decoder *decoder, const struct frame *header,
                             struct error *err)
{
    struct stream_records *records = &decoder->records;
    uint32_t format = header->words[FWPROF_HEADER_FORMAT];
    if (stream_records_settle(records, err) != STATUS_OK)
        return STATUS_FAILED;
    if (stream_check_header(decoder->sink->image, header, err) != STATUS_OK &&
        stream_records_mismatch(records, err) != STATUS_OK)
        return STATUS_FAILED;

    bool first = is_first_of_run(header);
    bool was_reset = !first || !decoder->progress.stopped || decoder->held_count;
    if (!decoder->progress.has_header)
        decoder->joined_late = !first;
    else
        decoder->resets += was_reset;
    if (packet_reader_restart(&decoder->packets, was_reset, err) != STATUS_OK)
        return STATUS_FAILED;
    stream_records_restart(records);
    records->cost.has_gap = !first;
    stream_records_begin_run(records, format,
                             (uint64_t)header->words[FWPROF_HEADER_RUNTIME_HIGH] << 32 |
                                 header->words[FWPROF_HEADER_RUNTIME],
                             header->words[FWPROF_HEADER_CLOCK_HZ]);
    decoder->packets.core = records->core;
    struct event_clock *clock = &records->timing.clock;
    event_clock_restart(clock, event_hz_of(header), clock->latest);
    if (first)
        event_clock_extend(clock, 0, FWPROF_PACKET_TIME_BITS);
    set_rate(decoder, header->words);

    /* A ring that filled while nobody read it holds a few old samples of great weight. */
    decoder->catching_up = !first && header->words[FWPROF_HEADER_OVERFLOWED];
    if (decoder->catching_up)
        records->skip = header->words[FWPROF_HEADER_BACKLOG];
    if (first || decoder->catching_up)
        decoder->held_count = 0;
    decoder->next_sequence = decoder->held_count ? decoder->held[0].sequence : header->sequence;
    memcpy(decoder->header, header->words, sizeof decoder->header);
    if (first)
        decoder->header[FWPROF_HEADER_SKIPPED] = decoder->header[FWPROF_HEADER_OVERFLOWED] = 0;
    return STATUS_OK;
}

static void count_losses(struct stream_decoder *decoder, const uint32_t *words, bool continues)
{
    uint32_t missing = words[FWPROF_HEADER_SENT] - decoder->records.begun;
    if (continues && missing <= INT32_MAX) {
        decoder->lost += missing;
        decoder->records.timing.unsampled += (double)missing * decoder->records.weight;
        decoder->lost_skipped += (uint64_t)missing * (decoder->records.weight - 1);
    }
    decoder->records.begun = words[FWPROF_HEADER_SENT];
    if (words[FWPROF_HEADER_BACKLOG] > decoder->greatest_backlog)
        decoder->greatest_backlog = words[FWPROF_HEADER_BACKLOG];
    if (!decoder->catching_up) {
        decoder->skipped += words[FWPROF_HEADER_SKIPPED] - decoder->header[FWPROF_HEADER_SKIPPED];
        uint32_t overflowed =
            words[FWPROF_HEADER_OVERFLOWED] - decoder->header[FWPROF_HEADER_OVERFLOWED];
        decoder->overflowed += overflowed;
        decoder->records.timing.unsampled += overflowed;
    }
    if (continues && decoder->records.skip == 0)
        decoder->catching_up = false;
}

static enum status read_header(struct stream_decoder *decoder, const struct frame *header,
                               struct error *err)
{
    uint32_t format = header->words[FWPROF_HEADER_FORMAT];
    uint32_t version = format & 0xff;
    if (version == 0 || version > FWPROF_WIRE_VERSION || header->count < FWPROF_HEADER_WORDS)
        return error_set(err,
                         "the stream is in version %" PRIu32 " of the format, and this fwprof "
                         "reads up to %u; use the fwprof that came with the firmware's runtime",
                         version, FWPROF_WIRE_VERSION);
    check_held(decoder, header);
    bool continues = continues_run(decoder, header);
    enum status status = continues ? STATUS_OK : begin_run(decoder, header, err);
    for (size_t i = 0; status == STATUS_OK && i < decoder->held_count; i++)
        status = read_frame(decoder, &decoder->held[i], err);
    decoder->held_count = 0;
    if (status == STATUS_OK)
        status = read_frame(decoder, header, err);
    if (status != STATUS_OK)
        return status;

    count_losses(decoder, header->words, continues);
    memcpy(decoder->header, header->words, sizeof decoder->header);
    decoder->timer_lost |= (format & FWPROF_HEADER_TIMER_LOST) != 0;
    decoder->progress.stopped = format & FWPROF_HEADER_STOPPED;
    decoder->progress.has_header = decoder->in_step = true;
    return STATUS_OK;
}

static enum status take_frame(void *context, const struct frame *frame, struct error *err)
{
    struct stream_decoder *decoder = context;
    decoder->progress.frames++;
    if (frame->kind == FWPROF_FRAME_HEADER)
        return read_header(decoder, frame, err);
    decoder->progress.stopped = false;
    if (frames_between(decoder->next_sequence, frame->sequence) >= LONGEST_SAFE_GAP)
        decoder->in_step = false;
    if (decoder->in_step)
        return read_frame(decoder, frame, err);
    hold_frame(decoder, frame);
    return STATUS_OK;
}

static void take_text(void *context, const uint8_t *data, size_t size)
{
    sink_log(((struct stream_decoder *)context)->sink, data, size);
}

/* Nine tenths of what got through, rounded down to two digits. */
static uint64_t rate_that_fits(const struct stream_decoder *decoder)
{
    double kept = (double)(decoder->records.kept + decoder->lost);
    double share = kept / (kept + (double)(decoder->skipped + decoder->overflowed));
    /* What had piled up, and went out after the sampling ended, flatters a short run. */
    double emptied = decoder->greatest_backlog - decoder->header[FWPROF_HEADER_BACKLOG];
    share *= 1 - fmin(emptied / fmax((double)decoder->record_words, 1), 0.5);
    return two_leading_digits((uint64_t)(0.9 * share * decoder->sink->meta->rate));
}

static enum status warn_of_drops(const struct stream_decoder *decoder, struct error *err)
{
    struct sink *sink = decoder->sink;
    uint64_t dropped = decoder->skipped + decoder->overflowed;
    uint64_t lost = decoder->lost + decoder->records.broken;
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
    double full = (double)decoder->overflowed / (double)(decoder->records.kept + dropped);
    if (full >= notable_overflow) {
        error_append(&note,
                     ", %" PRIu64 " of them while its memory was full, so that the code "
                     "that ran then is undercounted",
                     decoder->overflowed);
    } else {
        error_append(&note, " by random downsampling; those kept stand for them, so the shares are "
                            "unbiased");
        if (decoder->overflowed)
            error_append(&note, ", but for %.2g%% of the time in which its memory was full",
                         100 * full);
    }
    return sink_warn(sink, err, "dropped-samples",
                     "%s; a rate of %" PRIu64 " Hz would fit, or give it more memory and read "
                     "it more often",
                     note.text, rate_that_fits(decoder));
}

static enum status warn(const struct stream_decoder *decoder, struct error *err)
{
    struct sink *sink = decoder->sink;
    enum status status = warn_of_drops(decoder, err);
    if (status == STATUS_OK && decoder->breaks)
        status =
            sink_warn(sink, err, "damaged-stream",
                      "the stream was damaged in %" PRIu64 " place%s, and the frames "
                      "there were left out; check the cable and the baud rate, and that "
                      "log text goes out only between frames%s",
                      decoder->breaks, decoder->breaks == 1 ? "" : "s",
                      decoder->lost_frames * FRAMES_PER_NOTABLE_LOSS > decoder->progress.frames
                          ? ". If something on the way changes certain bytes, the loss depends on "
                            "the code's address, and the shares are biased"
                          : "");
    if (status == STATUS_OK && decoder->resets)
        status = sink_warn(sink, err, "target-reset",
                           "the target restarted %" PRIu64 " time%s, and what it had not yet "
                           "sent was lost",
                           decoder->resets, decoder->resets == 1 ? "" : "s");
    if (status == STATUS_OK && decoder->rate_changed)
        status = sink_warn(sink, err, "rate-changed",
                           "the profiler was restarted at another rate; the later samples are "
                           "weighted to match the first");
    if (decoder->timer_lost)
        sink_end(sink, ENDING_SILENT);
    if (status == STATUS_OK && decoder->timer_lost)
        status = sink_warn(sink, err, "timer-stopped",
                           "the sampling timer was stopped or taken over, and the profile ends "
                           "there; a HAL or an RTOS often takes SysTick, so pick a spare timer");
    if (status == STATUS_OK)
        status = packet_reader_warn(&decoder->packets, err);
    return status == STATUS_OK ? stream_records_warn(&decoder->records, err) : status;
}

static double event_seconds(const struct stream_decoder *decoder)
{
    double latest = decoder->records.timing.clock.latest;
    return decoder->records.duration > 0 ? fmin(latest, decoder->records.duration) : latest;
}

/* `missing` is the periods for which no sample stands. */
static void set_times(const struct stream_decoder *decoder, uint64_t missing)
{
    const struct sink *sink = decoder->sink;
    struct capture_metadata *meta = sink->meta;
    double paused = stream_cost_paused(&decoder->records.cost, missing);
    if (decoder->records.timing.clock.hz > 0)
        meta->seconds = event_seconds(decoder);
    else if (missing || paused > 0)
        meta->seconds = (double)(sink->weight + missing) / meta->rate + paused;
    double in_handler = 0;
    meta->has_overhead = stream_cost_in_handler(&decoder->records.cost, missing, &in_handler);
    meta->unseen_overhead = meta->has_overhead ? fmin(in_handler / meta->seconds, 1) : 0;
}

static enum status update_sink(struct stream_decoder *decoder, struct error *err)
{
    struct sink *sink = decoder->sink;
    struct capture_metadata *meta = sink->meta;
    if (stream_records_settle(&decoder->records, err) != STATUS_OK)
        return STATUS_FAILED;
    uint64_t missing = decoder->overflowed + decoder->lost + decoder->records.broken;
    uint64_t dropped = decoder->skipped + missing;
    uint64_t gaps = decoder->breaks + decoder->resets;
    struct event_stamp stamp = stream_records_stamp(&decoder->records);
    if (sink_loss(sink, stamp, LOSS_SAMPLES, dropped - decoder->told_dropped, err) != STATUS_OK ||
        sink_loss(sink, stamp, LOSS_GAPS, gaps - decoder->told_gaps, err) != STATUS_OK)
        return STATUS_FAILED;
    decoder->told_dropped = dropped;
    decoder->told_gaps = gaps;
    if (meta->unit == UNIT_SAMPLES && meta->rate > 0)
        set_times(decoder, missing + decoder->lost_skipped + decoder->records.broken_skipped);
    else if (decoder->records.timing.clock.hz > 0)
        meta->seconds = event_seconds(decoder);
    if (decoder->records.extra_squares) {
        double weight = (double)(decoder->records.kept + decoder->skipped);
        meta->sample_weight = 1 + (double)decoder->records.extra_squares / weight;
    }
    return warn(decoder, err);
}

void stream_decoder_set_duration(struct stream_decoder *decoder, double duration)
{
    decoder->records.duration = decoder->packets.duration = duration;
}

enum status stream_decoder_create(struct sink *sink, double duration,
                                  struct stream_decoder **decoder, struct error *err)
{
    struct stream_decoder *made = *decoder = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(err);
    made->sink = sink;
    made->finder.context = made;
    made->finder.frame = take_frame;
    made->finder.text = take_text;
    stream_records_open(&made->records, sink, duration);
    made->packets.sink = sink;
    made->packets.tasks = &made->records.tasks;
    made->packets.clock = &made->records.timing.clock;
    made->packets.duration = duration;
    return STATUS_OK;
}

void stream_decoder_free(struct stream_decoder *decoder)
{
    if (!decoder)
        return;
    stream_records_close(&decoder->records);
    tables_stream_free(&decoder->tables);
    free(decoder);
}

enum status stream_decoder_feed(struct stream_decoder *decoder, const uint8_t *data, size_t size,
                                struct error *err)
{
    uint64_t frames = decoder->progress.frames;
    decoder->progress.bytes += size;
    enum status status = size ? frame_finder_feed(&decoder->finder, data, size, err) : STATUS_OK;
    decoder->progress.mismatch = decoder->records.mismatch;
    if (status != STATUS_OK) {
        /* What came before the failure is kept, if memory allows. */
        struct error ignored;
        stream_records_settle(&decoder->records, &ignored);
        return status;
    }
    if (frames == decoder->progress.frames)
        return STATUS_OK;
    return update_sink(decoder, err);
}

static enum status explain_no_header(const struct stream_decoder *decoder, struct error *err)
{
    const struct stream_progress *progress = &decoder->progress;
    if (progress->bytes == 0)
        return error_set(err, "the stream is empty; check that the firmware calls fwprof_start, "
                              "and that it gives FWPROF_OK");
    struct error cause;
    const struct frame_finder *finder = &decoder->finder;
    if (frame_finder_lacks_zeros(finder))
        return error_set(err, "the stream has no sound frame and no zero byte, so something on the "
                              "way strips NULs, and that cannot be undone; send it by length, not "
                              "as a C string, and save it as binary");
    if (progress->frames && finder->damaged_frames &&
        translation_explain(&finder->translations, finder->damaged_frames, &cause))
        return error_set(err, "none of the stream's headers came whole: %s", cause.text);
    /* A late join cuts one frame, and the end another. */
    if (progress->frames && finder->damaged_frames > 2)
        return error_set(err, "none of the stream's headers came whole, though other frames did; "
                              "something on the way changes certain bytes, so make the path raw");
    if (progress->frames)
        return error_set(err,
                         "the stream has %" PRIu64 " frames, but none of its headers, which "
                         "come every two seconds or so; record for longer",
                         progress->frames);
    if (decoder->finder.text_bytes > progress->bytes / 2)
        return error_set(err,
                         "the %" PRIu64 " bytes are text, with no frame of fwprof's stream "
                         "among them; check that the firmware starts the profiler, and sends what "
                         "fwprof_read gives",
                         progress->bytes);
    return error_set(err,
                     "the %" PRIu64 " bytes hold no sound frame of fwprof's stream; check "
                     "the baud rate, and that nothing on the way changes line ends",
                     progress->bytes);
}

static enum status explain_no_samples(const struct stream_decoder *decoder, struct error *err)
{
    if (decoder->timer_lost)
        return error_set(err, "there are no samples, because the sampling timer was stopped or "
                              "taken over; a HAL or an RTOS often takes SysTick, so pick a spare "
                              "timer");
    if (!decoder->progress.stopped || !decoder->header[FWPROF_HEADER_PERIOD] ||
        decoder->header[FWPROF_HEADER_SENT] || decoder->header[FWPROF_HEADER_OVERFLOWED])
        return STATUS_OK;
    return error_set(err,
                     "there are no samples, because the timer never fired: the program ran for "
                     "less than a period at %.0f Hz, or interrupts were masked, or the vector "
                     "table lacks the profiler's handler",
                     decoder->sink->meta->rate);
}

enum status stream_decoder_finish(struct stream_decoder *decoder, bool whole, struct error *err)
{
    struct sink *sink = decoder->sink;
    bool damaged = decoder->finder.damaged;
    enum status status = frame_finder_finish(&decoder->finder, err);
    decoder->progress.mismatch = decoder->records.mismatch;
    if (status != STATUS_OK)
        return status;
    if (!decoder->progress.has_header)
        return explain_no_header(decoder, err);

    if (packet_reader_break(&decoder->packets, err) != STATUS_OK)
        return STATUS_FAILED;
    damaged = whole ? decoder->finder.damaged : damaged;
    if (decoder->held_count || (damaged && !decoder->progress.stopped))
        decoder->breaks++;
    if (whole && decoder->joined_late) {
        status = sink_loss(sink, UNSTAMPED, LOSS_GAPS, 1, err);
        if (status == STATUS_OK)
            status = sink_warn(sink, err, "late-join",
                               "the stream lacks its beginning, so the profile covers only the "
                               "later part of the run");
    }
    if (status == STATUS_OK)
        status = update_sink(decoder, err);
    /* Only now, since any later byte could have cleared a suspicion. */
    struct error cause;
    if (status == STATUS_OK && decoder->finder.damaged_frames &&
        translation_explain(&decoder->finder.translations, decoder->lost_frames, &cause))
        status = sink_warn(sink, err, "translated-stream", "%s", cause.text);
    if (status == STATUS_OK)
        status = tables_stream_finish(&decoder->tables, sink, err);
    return status == STATUS_OK && sink_is_empty(sink) ? explain_no_samples(decoder, err) : status;
}

const struct stream_progress *stream_decoder_progress(const struct stream_decoder *decoder)
{
    return &decoder->progress;
}

static enum status stop_at_frame(void *context, const struct frame *frame, struct error *err)
{
    (void)context;
    (void)frame;
    (void)err;
    return STATUS_END;
}

bool stream_probe(const uint8_t *data, size_t size)
{
    struct error ignored;
    struct frame_finder finder = {.frame = stop_at_frame};
    return frame_finder_feed(&finder, data, size, &ignored) == STATUS_END ||
           frame_finder_finish(&finder, &ignored) == STATUS_END ||
           (frame_finder_lacks_zeros(&finder) && finder.damaged_frames >= size / FRAME_MAX_SPAN);
}
