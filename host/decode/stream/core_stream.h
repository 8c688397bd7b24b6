/* Follows one core's frames: their sequence, their headers, and what was lost between them. */
#ifndef DECODE_STREAM_CORE_STREAM_H
#define DECODE_STREAM_CORE_STREAM_H

#include "decode/stream/frames/framing.h"
#include "decode/stream/stream.h"

struct core_stream;

/* `duration` is as for stream_decoder_create. */
enum status core_stream_open(struct sink *sink, double duration, struct core_stream **stream,
                             struct error *err);
void core_stream_free(struct core_stream *stream);
void core_stream_set_duration(struct core_stream *stream, double duration);

enum status core_stream_take(struct core_stream *stream, const struct frame *frame,
                             struct error *err);
/* Gives the sink what is pending, and its rate, seconds, losses and warnings. */
enum status core_stream_update(struct core_stream *stream, struct error *err);
/* After a failure: keeps what came before it, if memory allows. */
void core_stream_abandon(struct core_stream *stream);
/* As stream_decoder_finish, once a header has come. `damaged` says that the input ended so. */
enum status core_stream_finish(struct core_stream *stream, bool whole, bool damaged,
                               const struct frame_finder *finder, struct error *err);

/* It counts no bytes. */
struct stream_progress core_stream_progress(const struct core_stream *stream);

#endif
