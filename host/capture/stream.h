/* Captures the runtime's stream, from whatever carries it. Log text goes to the observer. */
#ifndef CAPTURE_STREAM_H
#define CAPTURE_STREAM_H

#include "capture/capture.h"
#include "fwprof_wire.h"
#include "link/bytes/bytes.h"

/*
 * A whole capture, from capture_begin until a limit, Ctrl-C or the links' end. Each link has the
 * streams of other cores; there are at most FWPROF_MAX_CORES.
 */
enum status stream_capture_links(struct capture *capture, struct byte_link *const *links,
                                 size_t count, struct error *err);

/* For a source that gets the bytes in another way. */
struct stream_capture;

/* Ignores all after `duration` seconds on the target's clock, unless that is 0. */
enum status stream_capture_start(struct sink *sink, double duration, struct stream_capture **stream,
                                 struct error *err);
void stream_capture_set_duration(struct stream_capture *stream, double duration);
/* Takes pieces of any size. */
enum status stream_capture_feed(struct stream_capture *stream, const uint8_t *data, size_t size,
                                struct error *err);
/* Tells the user, once, if no frame has come for some seconds. `now` is on any steady clock. */
void stream_capture_watch(struct stream_capture *stream, double now);
bool stream_capture_has_frames(const struct stream_capture *stream);
/* Whether other firmware has taken its place. The sink has been told, and gets nothing more. */
bool stream_capture_was_replaced(const struct stream_capture *stream);
/* Whether the firmware has stopped its profiler, and sent all that it had. */
bool stream_capture_stopped(const struct stream_capture *stream);
/*
 * Takes in what is left, and frees the stream, which may be null. `status` is the outcome so far: a
 * failure is kept, with its message. Otherwise a stream that gave no data is an error that says
 * why.
 */
enum status stream_capture_close(struct stream_capture *stream, enum status status,
                                 struct error *err);

#endif
