/*
 * Decodes the runtime's stream into a profile, as its bytes come. The stream may be joined late,
 * be damaged, restart, and share its line with log text; docs/wire-format.md specifies it.
 */
#ifndef DECODE_STREAM_STREAM_H
#define DECODE_STREAM_STREAM_H

#include "profile/profile.h"

struct image;
struct stream_decoder;

/* Everything is borrowed. */
struct stream_settings {
    struct image *image;
    struct profile *profile;
    bool force;            /* Another firmware's stream gives a warning, and not an error. */
    uint64_t sample_limit; /* Samples after the profile's total has reached it are ignored. */
    double duration;       /* And so are those after so many of the target's seconds; 0 for none. */
    void *context;
    /* Takes the text between frames. May be null. */
    void (*log)(void *context, const uint8_t *data, size_t size);
};

struct stream_progress {
    uint64_t bytes;
    uint64_t frames; /* That passed their check. */
    bool has_header; /* Nothing is recorded before the first. */
    bool mismatch;   /* The stream is another firmware's. */
    bool stopped;    /* The firmware called fwprof_stop, and all that it had has come. */
};

enum status stream_decoder_create(const struct stream_settings *settings,
                                  struct stream_decoder **decoder, struct error *err);
void stream_decoder_free(struct stream_decoder *decoder);

/*
 * Takes any number of bytes, and keeps the profile's rate, seconds, losses and warnings up to
 * date. Damage is no error. Another firmware or a newer format is, and it ends the decoding.
 */
enum status stream_decoder_feed(struct stream_decoder *decoder, const uint8_t *data, size_t size,
                                struct error *err);
/*
 * Ends the input. `whole` says that it ended by itself, so that a frame cut short is a loss. An
 * input with no header is an error, which says what came in its place.
 */
enum status stream_decoder_finish(struct stream_decoder *decoder, bool whole, struct error *err);

const struct stream_progress *stream_decoder_progress(const struct stream_decoder *decoder);

/* Whether the bytes hold a frame that passes its check. */
bool stream_probe(const uint8_t *data, size_t size);

#endif
