#include "decode/stream/stream.h"

#include "decode/stream/core_stream.h"

#include <inttypes.h>

struct member {
    uint8_t core;
    struct sink *sink;
    struct core_stream *stream;
    bool has_news;
};

struct stream_decoder {
    struct sink *sink;
    double duration;
    struct stream_progress progress;
    struct frame_finder finder;
    VECTOR(struct member) members;
    bool has_stopped_core;

    /* For frames that do not say their core. */
    bool knows_core;
    uint8_t core;
};

/* Otherwise there is one core, and the decoder's sink is its own. */
static bool tells_cores_apart(const struct stream_decoder *decoder, const struct frame *frame)
{
    const struct sink *sink = decoder->sink;
    return !sink->whole && (frame->is_of_several || sink->cores->are_several);
}

static enum status find_member(struct stream_decoder *decoder, bool is_apart, uint8_t core,
                               struct member **member, struct error *err)
{
    for (size_t i = 0; i < decoder->members.count; i++) {
        *member = &decoder->members.items[i];
        if (is_apart ? (*member)->sink != decoder->sink && (*member)->core == core
                     : (*member)->sink == decoder->sink)
            return STATUS_OK;
    }
    struct member made = {core, decoder->sink};
    enum status status =
        is_apart ? cores_claim_sink(decoder->sink, core, &made.sink, err) : STATUS_OK;
    if (status == STATUS_OK)
        status = core_stream_open(made.sink, decoder->duration, &made.stream, err);
    if (status == STATUS_OK && !vector_push(&decoder->members, made)) {
        core_stream_free(made.stream);
        return error_no_memory(err);
    }
    if (status == STATUS_OK)
        *member = &decoder->members.items[decoder->members.count - 1];
    return status;
}

static enum status of_member(const struct stream_decoder *decoder, const struct member *member,
                             enum status status, struct error *err)
{
    if (status == STATUS_FAILED && member->sink != decoder->sink)
        error_prefix(err, "core %u", member->core);
    return status;
}

static enum status take_frame(void *context, const struct frame *frame, struct error *err)
{
    struct stream_decoder *decoder = context;
    decoder->progress.frames++;
    if (frame->kind == FWPROF_FRAME_HEADER) {
        decoder->knows_core = true;
        decoder->core = (uint8_t)(frame->words[FWPROF_HEADER_FORMAT] >> 16);
    }
    bool is_apart = tells_cores_apart(decoder, frame);
    if (is_apart && !frame->is_of_several && !decoder->knows_core)
        return STATUS_OK;
    struct member *member = NULL;
    enum status status = find_member(
        decoder, is_apart, frame->is_of_several ? frame->core : decoder->core, &member, err);
    if (status != STATUS_OK)
        return status;
    member->has_news = true;
    status = core_stream_take(member->stream, frame, err);
    /* A core that begins later is placed by how far the others have got. */
    if (status == STATUS_OK && is_apart && frame->kind != FWPROF_FRAME_EVENTS)
        status = core_stream_update(member->stream, err);
    if (status == STATUS_OK && is_apart)
        status = cores_gather_metadata(decoder->sink, err);
    return of_member(decoder, member, status, err);
}

static void take_text(void *context, const uint8_t *data, size_t size)
{
    sink_log(((struct stream_decoder *)context)->sink, data, size);
}

static void sum_progress(struct stream_decoder *decoder)
{
    struct stream_progress *sum = &decoder->progress;
    sum->stopped = decoder->members.count > 0;
    decoder->has_stopped_core = false;
    for (size_t i = 0; i < decoder->members.count; i++) {
        struct stream_progress own = core_stream_progress(decoder->members.items[i].stream);
        sum->has_header |= own.has_header;
        sum->mismatch |= own.mismatch;
        sum->replaced |= own.replaced;
        sum->stopped &= own.stopped;
        decoder->has_stopped_core |= own.stopped;
    }
}

enum status stream_decoder_create(struct sink *sink, double duration,
                                  struct stream_decoder **decoder, struct error *err)
{
    struct stream_decoder *made = *decoder = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(err);
    made->sink = sink;
    made->duration = duration;
    made->finder.context = made;
    made->finder.frame = take_frame;
    made->finder.text = take_text;
    return STATUS_OK;
}

void stream_decoder_free(struct stream_decoder *decoder)
{
    if (!decoder)
        return;
    for (size_t i = 0; i < decoder->members.count; i++)
        core_stream_free(decoder->members.items[i].stream);
    vector_free(&decoder->members);
    free(decoder);
}

void stream_decoder_set_duration(struct stream_decoder *decoder, double duration)
{
    decoder->duration = duration;
    for (size_t i = 0; i < decoder->members.count; i++)
        core_stream_set_duration(decoder->members.items[i].stream, duration);
}

static enum status gather(struct stream_decoder *decoder, enum status status, struct error *err)
{
    return status == STATUS_OK && !decoder->sink->whole ? cores_gather(decoder->sink, err) : status;
}

enum status stream_decoder_feed(struct stream_decoder *decoder, const uint8_t *data, size_t size,
                                struct error *err)
{
    decoder->progress.bytes += size;
    enum status status = size ? frame_finder_feed(&decoder->finder, data, size, err) : STATUS_OK;
    sum_progress(decoder);
    for (size_t i = 0; i < decoder->members.count; i++) {
        struct member *member = &decoder->members.items[i];
        if (status != STATUS_OK)
            core_stream_abandon(member->stream);
        else if (member->has_news)
            status = core_stream_update(member->stream, err);
        member->has_news = false;
    }
    return gather(decoder, status, err);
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

/* A core that gave nothing does not spoil the capture of the others. */
static enum status finish_member(struct stream_decoder *decoder, const struct member *member,
                                 bool whole, bool damaged, struct error *err)
{
    struct stream_progress own = core_stream_progress(member->stream);
    enum status status =
        own.has_header ? core_stream_finish(member->stream, whole, damaged, &decoder->finder, err)
                       : error_set(err, "none of its headers came; record for longer");
    if (status == STATUS_OK && !own.stopped && decoder->has_stopped_core)
        return sink_warn(
            member->sink, err, "core-not-stopped",
            "its profiler still ran at the end, after another core's had stopped, so its last "
            "samples are missing; call fwprof_stop on each core");
    if (status == STATUS_OK || !sink_is_empty(member->sink) || sink_is_empty(decoder->sink))
        return of_member(decoder, member, status, err);
    struct error cause = *err;
    return sink_warn(member->sink, err, "core-without-samples", "%s", cause.text);
}

enum status stream_decoder_finish(struct stream_decoder *decoder, bool whole, struct error *err)
{
    bool damaged = decoder->finder.damaged;
    enum status status = frame_finder_finish(&decoder->finder, err);
    sum_progress(decoder);
    if (status != STATUS_OK)
        return status;
    if (!decoder->progress.has_header)
        return explain_no_header(decoder, err);
    damaged = whole ? decoder->finder.damaged : damaged;
    for (size_t i = 0; status == STATUS_OK && i < decoder->members.count; i++)
        status = finish_member(decoder, &decoder->members.items[i], whole, damaged, err);
    return gather(decoder, status, err);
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
