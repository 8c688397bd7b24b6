/* The runtime's stream, read from its RTT buffer. */
#include "target/rtt.h"

#include "capture/samplers/samplers.h"
#include "capture/stream.h"
#include "os/clock.h"

/* Short, because the buffer may hold only a few milliseconds of samples. */
#define IDLE_PAUSE 0.002
/* For the firmware to start its profiler, or to start it again. */
#define PATIENCE 1.0

struct reading {
    struct rtt rtt;
    struct stream_capture *stream;
    bool was_found;
    bool said_waiting;
    double bytes_came_at;
    uint8_t bytes[4096];
};

static bool applies(struct sampling *sampling, struct error *why)
{
    struct rtt rtt;
    const struct link *link = sampling->target->link;
    if (!rtt_prepare(&rtt, sampling->target))
        error_write(why, "the firmware was not built with the runtime's RTT transport; for a "
                         "stream on a UART, use --serial or --tcp");
    else if (sampling->core_count > 1 && !rtt.is_per_core && sampling->target->core != 0 &&
             sampling->target->image == sampling->capture->image)
        error_write(why, "the firmware's runtime serves one core; build it with -DFWPROF_CORES=%zu",
                    sampling->core_count);
    else if (!link->reads_while_running)
        error_write(why,
                    "%s cannot read memory while the core runs; if the server can serve RTT by "
                    "TCP, use --tcp",
                    link->name);
    else
        return true;
    return false;
}

static enum status start(struct sampling *sampling, struct error *err)
{
    struct reading *reading = sampling->state = calloc(1, sizeof *reading);
    if (!reading)
        return error_no_memory(err);
    rtt_prepare(&reading->rtt, sampling->target);
    return stream_capture_start(sampling->sink, 0, &reading->stream, err);
}

/* Tells the user of a silence, and ends a capture with no duration once the firmware has. */
static void follow(struct sampling *sampling, bool bytes_came)
{
    struct reading *reading = sampling->state;
    struct capture *capture = sampling->capture;
    double now = capture_elapsed(capture);
    reading->was_found |= reading->rtt.descriptor != 0;
    if (stream_capture_has_frames(reading->stream))
        stream_capture_watch(reading->stream, now);
    if (bytes_came)
        reading->bytes_came_at = now;
    if (now - reading->bytes_came_at < PATIENCE)
        return;
    if (stream_capture_stopped(reading->stream) && capture->settings.duration == 0)
        sampling->ended = true;
    if (!reading->was_found && !reading->said_waiting) {
        reading->said_waiting = true;
        sink_notice(&capture->sink, "waiting for the firmware to call fwprof_start");
    }
}

static enum status take(struct sampling *sampling, uint64_t limit, struct error *err)
{
    (void)limit; /* The stream knows it. */
    struct reading *reading = sampling->state;
    size_t got;
    enum status status = rtt_read(&reading->rtt, reading->bytes, sizeof reading->bytes, &got, err);
    if (status != STATUS_OK)
        return status;

    follow(sampling, got > 0);
    if (got < reading->rtt.size / 4 || got == 0)
        sampling->not_before = clock_now() + IDLE_PAUSE;
    status = got ? stream_capture_feed(reading->stream, reading->bytes, got, err) : STATUS_OK;
    sampling->ended |= stream_capture_was_replaced(reading->stream);
    return status;
}

/* Firmware that has stopped has often flushed just before. */
static enum status take_the_rest(struct sampling *sampling, struct error *err)
{
    const struct reading *reading = sampling->state;
    enum status status = STATUS_OK;
    if (!sampling->target->stopped || sampling->target->exited || sampling->target->link->broken)
        return status;
    for (size_t done = 0; status == STATUS_OK && done <= reading->rtt.size;
         done += sizeof reading->bytes)
        status = take(sampling, UINT64_MAX, err);
    return status;
}

static enum status finish(struct sampling *sampling, struct error *err)
{
    struct reading *reading = sampling->state;
    if (!reading)
        return STATUS_OK;
    enum status status = reading->stream ? take_the_rest(sampling, err) : STATUS_OK;
    if (status == STATUS_OK && !reading->was_found)
        status = error_set(err, "the firmware has not started its RTT channel; check that it "
                                "calls fwprof_start, or use --method pcsr or --method halt");
    status = stream_capture_close(reading->stream, status, err);
    free(reading);
    return status;
}

const struct sampler sampler_rtt = {
    .name = "stream",
    .paced_by_target = true,
    .checks_firmware = true,
    .applies = applies,
    .start = start,
    .take = take,
    .finish = finish,
};
