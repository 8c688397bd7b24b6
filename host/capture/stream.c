#include "capture/stream.h"

#include "base/text.h"
#include "decode/stream/stream.h"

static const double longest_wait = 0.1;
static const double seconds_until_notice = 5;
/* Firmware may stop and start its profiler around a region, again and again. */
static const double seconds_to_restart = 2;

struct stream_capture {
    struct capture *capture;
    struct stream_decoder *decoder;
    uint64_t frames_seen;
    double seen_at;
    bool noticed;
};

static void pass_on_log(void *context, const uint8_t *data, size_t size)
{
    capture_log(context, data, size);
}

enum status stream_capture_open(struct capture *capture, struct stream_capture **stream,
                                struct error *err)
{
    return stream_capture_open_timed(capture, 0, stream, err);
}

enum status stream_capture_open_timed(struct capture *capture, double duration,
                                      struct stream_capture **stream, struct error *err)
{
    *stream = calloc(1, sizeof **stream);
    if (!*stream)
        return error_no_memory(err);
    (*stream)->capture = capture;
    struct stream_settings settings = {.image = capture->image,
                                       .profile = capture->profile,
                                       .force = capture->settings.force,
                                       .sample_limit = capture->settings.sample_limit,
                                       .duration = duration,
                                       .context = capture,
                                       .log = pass_on_log};
    enum status status = stream_decoder_create(&settings, &(*stream)->decoder, err);
    if (status != STATUS_OK) {
        free(*stream);
        *stream = NULL;
    }
    return status;
}

enum status stream_capture_feed(struct stream_capture *stream, const uint8_t *data, size_t size,
                                struct error *err)
{
    enum status status = stream_decoder_feed(stream->decoder, data, size, err);
    /* Another firmware's samples would be charged to the wrong code. */
    if (status != STATUS_OK && stream_decoder_progress(stream->decoder)->mismatch)
        stream->capture->settings.whole_or_nothing = true;
    return status;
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
        stream->frames_seen = progress->frames;
        stream->seen_at = now;
    }
    if (stream->noticed || progress->stopped || now - stream->seen_at < seconds_until_notice)
        return;
    stream->noticed = true;
    if (progress->frames)
        capture_notice(stream->capture,
                       "the stream has been silent for %g s; the firmware may hang, "
                       "or no longer send it",
                       seconds_until_notice);
    else if (progress->bytes)
        capture_notice(stream->capture, "%s bytes have come, but no stream; still waiting",
                       text_count(progress->bytes).text);
    else
        capture_notice(stream->capture, "nothing has come from the firmware yet; still waiting");
}

enum status stream_capture_close(struct stream_capture *stream, enum status status,
                                 struct error *err)
{
    if (!stream)
        return status;
    struct error later;
    enum status finished =
        stream_decoder_finish(stream->decoder, false, status == STATUS_OK ? err : &later);
    stream_decoder_free(stream->decoder);
    free(stream);
    return status == STATUS_OK ? finished : status;
}

static bool firmware_has_finished(const struct stream_capture *stream)
{
    const struct capture *capture = stream->capture;
    return stream_capture_stopped(stream) && capture->settings.duration == 0 &&
           capture_elapsed(capture) - stream->seen_at > seconds_to_restart;
}

static enum status follow(struct stream_capture *stream, struct byte_link *link, struct error *err)
{
    struct capture *capture = stream->capture;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && capture_continues(capture) && !firmware_has_finished(stream)) {
        uint8_t data[16384];
        size_t size;
        status = byte_link_read(link, data, sizeof data, &size, longest_wait, err);
        if (status == STATUS_END && stream_capture_stopped(stream))
            return STATUS_OK;
        if (status == STATUS_END)
            return STATUS_FAILED;
        if (status == STATUS_OK || status == STATUS_TIMEOUT)
            status = stream_capture_feed(stream, data, size, err);
        stream_capture_watch(stream, capture_elapsed(capture));
        if (status == STATUS_OK)
            status = capture_poll(capture, err);
    }
    return status;
}

enum status stream_capture_link(struct capture *capture, struct byte_link *link, struct error *err)
{
    struct stream_capture *stream = NULL;
    enum status status = capture_begin(capture, "stream", link->name, err);
    if (status == STATUS_OK)
        status = stream_capture_open(capture, &stream, err);
    if (status == STATUS_OK)
        status = follow(stream, link, err);
    bool garbled = stream && !stream_capture_has_frames(stream) && link->baud;
    status = stream_capture_close(stream, status, err);
    if (status != STATUS_OK && garbled)
        error_append(err, "; is %u the right --baud?", link->baud);
    return status;
}
