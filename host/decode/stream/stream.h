/*
 * Decodes the runtime's stream into events, as its bytes come. The stream may be joined late,
 * be damaged, restart, and share its line with log text and other cores' streams;
 * docs/internals/wire-format.md specifies it.
 */
#ifndef DECODE_STREAM_STREAM_H
#define DECODE_STREAM_STREAM_H

#include "event/sink.h"

struct stream_decoder;

struct stream_progress {
    uint64_t bytes;
    uint64_t frames; /* That passed their check. */
    bool has_header; /* Nothing is recorded before the first. */
    bool mismatch;   /* The stream is another firmware's. */
    bool replaced;   /* It was not so before the target restarted. */
    bool stopped; /* The firmware called fwprof_stop on each core, and all that it had has come. */
};

/* Samples past the sink's limit are ignored, as are those after a `duration` in the target's
 * seconds, unless that is 0. Text between frames goes to the sink's log. */
enum status stream_decoder_create(struct sink *sink, double duration,
                                  struct stream_decoder **decoder, struct error *err);
void stream_decoder_free(struct stream_decoder *decoder);

/*
 * Takes any number of bytes, and keeps the sink's rate, seconds, losses and warnings up to
 * date. Damage is no error. Another firmware or a newer format is, and it ends the decoding.
 */
enum status stream_decoder_feed(struct stream_decoder *decoder, const uint8_t *data, size_t size,
                                struct error *err);
/* Changes the duration that it was created with. */
void stream_decoder_set_duration(struct stream_decoder *decoder, double duration);
/*
 * Ends the input. `whole` says that it ended by itself, so that a frame cut short is a loss. An
 * input with no header is an error, which says what came in its place.
 */
enum status stream_decoder_finish(struct stream_decoder *decoder, bool whole, struct error *err);

const struct stream_progress *stream_decoder_progress(const struct stream_decoder *decoder);

/* Whether the bytes hold a frame that passes its check. */
bool stream_probe(const uint8_t *data, size_t size);

#endif
