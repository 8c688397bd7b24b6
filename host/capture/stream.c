#include "capture/stream.h"

#include "base/text.h"
#include "decode/stream/stream.h"
#include "event/identity.h"

#include <math.h>

static const double seconds_until_notice = 5;
/* A running timer's stream has a header every two seconds or so, unless the firmware sends in
 * bursts. */
static const double shortest_silence = 3;
static const double pauses_in_a_silence = 2;
/* Firmware may stop and start its profiler around a region, again and again. */
static const double seconds_to_restart = 2;
/* Of a silent wire, while another's bytes wait in the system's small buffer. */
static const double longest_turn = 0.002;

struct stream_capture {
    struct sink *sink;
    struct stream_decoder *decoder;
    uint64_t frames_seen;
    double seen_at;
    double watched_at;
    double longest_pause; /* Between frames. */
    bool noticed;
    bool replaced;
};

enum status stream_capture_start(struct sink *sink, double duration, struct stream_capture **stream,
                                 struct error *err)
{
    *stream = calloc(1, sizeof **stream);
    if (!*stream)
        return error_no_memory(err);
    (*stream)->sink = sink;
    enum status status = stream_decoder_create(sink, duration, &(*stream)->decoder, err);
    if (status != STATUS_OK) {
        free(*stream);
        *stream = NULL;
    }
    return status;
}

void stream_capture_set_duration(struct stream_capture *stream, double duration)
{
    stream_decoder_set_duration(stream->decoder, duration);
}

enum status stream_capture_feed(struct stream_capture *stream, const uint8_t *data, size_t size,
                                struct error *err)
{
    struct sink *sink = stream->sink;
    enum status status =
        stream->replaced ? STATUS_OK : stream_decoder_feed(stream->decoder, data, size, err);
    const struct stream_progress *progress = stream_decoder_progress(stream->decoder);
    if (status == STATUS_OK || !progress->mismatch)
        return status;
    stream->replaced = progress->replaced && !sink->force && !sink_is_empty(sink);
    if (stream->replaced)
        return identity_was_replaced(sink, sink_seconds(sink), err);
    /* Another firmware's samples would be charged to the wrong code. */
    sink->discard = true;
    return status;
}

bool stream_capture_was_replaced(const struct stream_capture *stream)
{
    return stream->replaced;
}

bool stream_capture_has_frames(const struct stream_capture *stream)
{
    return stream_decoder_progress(stream->decoder)->frames > 0;
}

bool stream_capture_stopped(const struct stream_capture *stream)
{
    return stream_decoder_progress(stream->decoder)->stopped;
}

void stream_capture_watch(struct stream_capture *stream, double now)
{
    const struct stream_progress *progress = stream_decoder_progress(stream->decoder);
    if (progress->frames != stream->frames_seen) {
        if (stream->frames_seen)
            stream->longest_pause = fmax(stream->longest_pause, now - stream->seen_at);
        stream->frames_seen = progress->frames;
        stream->seen_at = now;
    }
    stream->watched_at = now;
    if (stream->noticed || progress->stopped || now - stream->seen_at < seconds_until_notice)
        return;
    stream->noticed = true;
    if (progress->frames)
        sink_notice(stream->sink,
                    "the stream has been silent for %g s; the firmware may hang, "
                    "or no longer send it",
                    seconds_until_notice);
    else if (progress->bytes)
        sink_notice(stream->sink, "%s bytes have come, but no stream; still waiting",
                    text_count(progress->bytes).text);
    else
        sink_notice(stream->sink, "nothing has come from the firmware yet; still waiting");
}

static enum status warn_of_silence(const struct stream_capture *stream, struct error *err)
{
    const struct capture_metadata *meta = stream->sink->meta;
    double silence = stream->watched_at - stream->seen_at;
    /* Tables alone come only when the firmware flushes. */
    if (stream_capture_stopped(stream) || meta->unit != UNIT_SAMPLES || meta->rate == 0 ||
        silence < fmax(shortest_silence,
                       pauses_in_a_silence * fmax(stream->longest_pause, 1 / meta->rate)))
        return STATUS_OK;
    sink_end(stream->sink, ENDING_SILENT);
    return sink_warn(stream->sink, err, "went-silent",
                     "the stream stopped after %s, and nothing came in the last %s; the firmware "
                     "may have faulted or hung, or no longer sends it",
                     text_seconds(stream->seen_at).text, text_seconds(silence).text);
}

enum status stream_capture_close(struct stream_capture *stream, enum status status,
                                 struct error *err)
{
    if (!stream)
        return status;
    struct error later;
    enum status finished =
        stream_decoder_finish(stream->decoder, false, status == STATUS_OK ? err : &later);
    if (status == STATUS_OK && finished == STATUS_OK)
        finished = warn_of_silence(stream, err);
    stream_decoder_free(stream->decoder);
    free(stream);
    return status == STATUS_OK ? finished : status;
}

struct wire_source {
    struct event_source source;
    const struct capture *capture;
    struct byte_link *link;
    bool has_company;
    struct stream_capture *stream;
};

static enum status step(struct event_source *source, double patience, struct error *err)
{
    struct wire_source *wire = (struct wire_source *)source;
    struct stream_capture *stream = wire->stream;
    uint8_t data[16384];
    size_t size;
    if (wire->has_company)
        patience = fmin(patience, longest_turn);
    enum status status = byte_link_read(wire->link, data, sizeof data, &size, patience, err);
    if (status == STATUS_END && stream_capture_stopped(stream)) {
        source->ended = true;
        return STATUS_OK;
    }
    if (status != STATUS_OK && status != STATUS_TIMEOUT) {
        sink_end(stream->sink, ENDING_LINK_LOST);
        return STATUS_FAILED;
    }
    status = stream_capture_feed(stream, data, size, err);
    double now = capture_elapsed(wire->capture);
    stream_capture_watch(stream, now);
    source->ended = stream_capture_stopped(stream) && wire->capture->settings.duration == 0 &&
                    now - stream->seen_at > seconds_to_restart;
    source->ended |= stream->replaced;
    return status;
}

/* A wire that stayed silent does not spoil the capture of the others. */
static enum status close_wire(struct capture *capture, struct wire_source *wire, bool is_alone,
                              enum status status, struct error *err)
{
    bool has_frames = !wire->stream || stream_capture_has_frames(wire->stream);
    enum status closed = stream_capture_close(wire->stream, status, err);
    if (closed != STATUS_OK && !has_frames && wire->link->baud && (is_alone || !status))
        error_append(err, "; is %u the right --baud?", wire->link->baud);
    if (closed == status || is_alone)
        return closed;
    error_prefix(err, "%s", wire->link->name);
    if (has_frames || sink_is_empty(&capture->sink))
        return closed;
    struct error cause = *err;
    return sink_warn(&capture->sink, err, "core-without-samples", "%s", cause.text);
}

enum status stream_capture_links(struct capture *capture, struct byte_link *const *links,
                                 size_t count, struct error *err)
{
    struct wire_source wires[FWPROF_MAX_CORES] = {0};
    struct event_source *sources[FWPROF_MAX_CORES];
    struct error names = {""};
    for (size_t i = 0; i < count; i++)
        error_append(&names, "%s%s", i ? " and " : "", links[i]->name);
    capture->sink.cores->are_several |= count > 1;
    enum status status = capture_begin(capture, "stream", names.text, err);
    for (size_t i = 0; i < count; i++) {
        wires[i] = (struct wire_source){{step}, capture, links[i], count > 1};
        sources[i] = &wires[i].source;
        if (status == STATUS_OK)
            status = stream_capture_start(&capture->sink, 0, &wires[i].stream, err);
    }
    if (status == STATUS_OK)
        status = capture_run(capture, sources, count, err);
    for (size_t i = 0; i < count; i++)
        status = close_wire(capture, &wires[i], count == 1, status, err);
    return status;
}
