#include "capture/emulated.h"

#include "base/text.h"
#include "capture/stream.h"
#include "emulator/guest.h"
#include "fwprof_tables_format.h"
#include "image/image.h"
#include "os/clock.h"
#include "os/file.h"

#include <string.h>

enum {
    READ_SIZE = 65536
};

static const double patience_at_end = 0.1;
static const double tally_interval = 0.5;
static const double seconds_to_stop = 5;
/* The runtime sends what it holds four times a second, so by then it has sent the duration's end.
 */
static const double stream_lag = 0.5;

struct run {
    struct event_source source;
    struct capture *capture;
    const struct emulated_settings *settings;
    struct guest guest;
    struct plugin_reader plugin;
    double tallied_at;

    struct stream_capture *stream;
    struct capture unkept; /* Under --exact, a stream on the console is only told from the text. */
    struct output stream_copy;
    bool stream_came;

    uint8_t data[READ_SIZE];
};

static bool has_runtime(const struct image *image)
{
    struct image_symbol function;
    for (size_t i = 0; image_function_nth(image, i, &function); i++) {
        if (strstr(function.name, "fwprof_"))
            return true;
    }
    return false;
}

static enum qemu_tracing tracing_for(const struct run *run)
{
    if (!run->settings->exact)
        return QEMU_TRACE_CLOCK;
    bool stacks = !run->settings->flat && image_info(run->capture->image)->cpu;
    return stacks ? QEMU_TRACE_STACKS : QEMU_TRACE_BLOCKS;
}

static enum status open_stream(struct run *run, struct error *err)
{
    if (!run->settings->exact)
        return stream_capture_start(&run->capture->sink, run->settings->duration, &run->stream,
                                    err);
    if (run->guest.qemu.streams_by_semihosting || !has_runtime(run->capture->image))
        return STATUS_OK;
    struct capture_settings settings = {.force = true, .observer = run->capture->settings.observer};
    enum status status = capture_open(&run->unkept, run->capture->image, &settings, err);
    return status == STATUS_OK ? stream_capture_start(&run->unkept.sink, 0, &run->stream, err)
                               : status;
}

static enum status start(struct run *run, enum qemu_tracing tracing, struct error *err)
{
    struct capture *capture = run->capture;
    struct qemu_settings settings = run->settings->qemu;
    settings.tracing = tracing;
    enum status status = qemu_start(&run->guest.qemu, capture->image, &settings, err);
    if (status != STATUS_OK)
        return status;

    struct capture_metadata *meta = capture->sink.meta;
    bool with_stacks = tracing == QEMU_TRACE_STACKS;
    if (run->settings->exact) {
        run->plugin.duration = run->settings->duration;
        run->plugin.rate = run->guest.qemu.rate;
        run->plugin.ignores_sleep = run->guest.qemu.skips_sleep;
        meta->unit = UNIT_INSTRUCTIONS;
        meta->rate = run->plugin.rate;
        meta->has_stacks = meta->has_calls = with_stacks;
    }
    status = flow_create(&capture->sink, with_stacks, &run->plugin.flow, err);
    if (status != STATUS_OK)
        return status;
    guest_begin(&run->guest, &capture->sink, settings.machine, &run->plugin.progress);
    struct error source;
    error_write(&source, "QEMU %s", settings.machine);
    status = capture_begin(capture, run->settings->exact ? "exact" : "stream", source.text, err);
    return status == STATUS_OK ? open_stream(run, err) : status;
}

static bool reached_duration(const struct run *run)
{
    double duration = run->settings->duration;
    if (duration == 0)
        return false;
    if (run->settings->exact)
        return run->guest.progress->reached_duration ||
               ((guest_is_idle(&run->guest) || run->guest.qemu.rate == 0) &&
                guest_seconds(&run->guest) >= duration);
    return sink_seconds(&run->capture->sink) >= duration;
}

static enum status take_stream(struct run *run, size_t size, struct error *err)
{
    enum status status = STATUS_OK;
    if (run->settings->stream_path)
        status = output_write(&run->stream_copy, run->data, size, err);
    run->stream_came = true;
    return status == STATUS_OK && run->stream
               ? stream_capture_feed(run->stream, run->data, size, err)
               : status;
}

static enum status take(struct run *run, enum qemu_pipe pipe, size_t size, struct error *err)
{
    if (pipe == QEMU_PLUGIN)
        return plugin_reader_feed(&run->plugin, run->data, size, err);
    if (pipe == QEMU_STREAM)
        return take_stream(run, size, err);
    guest_note_text(&run->guest, pipe, run->data, size);
    if (pipe == QEMU_CONSOLE && run->stream && !run->guest.qemu.streams_by_semihosting)
        return take_stream(run, size, err);
    if (pipe == QEMU_CONSOLE)
        sink_log(&run->capture->sink, run->data, size);
    return STATUS_OK;
}

/* Gives STATUS_END once every pipe has closed. */
static enum status read_pipes(struct run *run, double patience, struct error *err)
{
    struct channel *pipes[QEMU_PIPE_COUNT];
    bool any_open = false;
    for (size_t i = 0; i < QEMU_PIPE_COUNT; i++) {
        pipes[i] = &run->guest.qemu.process.pipes[i];
        any_open |= pipes[i]->open;
    }
    if (!any_open)
        return STATUS_END;
    /* A program that QEMU started may keep the pipes open after it. */
    bool had_ended = process_wait(&run->guest.qemu.process, 0);
    if (!channel_wait_any(pipes, QEMU_PIPE_COUNT, patience))
        return had_ended ? STATUS_END : STATUS_OK;
    for (enum qemu_pipe pipe = QEMU_CONSOLE; pipe < QEMU_PIPE_COUNT; pipe++) {
        size_t size;
        enum status status = channel_read(pipes[pipe], run->data, READ_SIZE, &size, 0, err);
        if (status == STATUS_OK)
            status = take(run, pipe, size, err);
        else if (status == STATUS_END)
            channel_close(pipes[pipe]);
        if (status == STATUS_FAILED)
            return status;
    }
    return STATUS_OK;
}

static enum status tally(struct run *run, bool last, struct error *err)
{
    if (!run->settings->exact || (!last && clock_now() - run->tallied_at < tally_interval))
        return STATUS_OK;
    enum status status = flow_flush(run->plugin.flow, last, err);
    run->tallied_at = clock_now();
    struct sink *sink = &run->capture->sink;
    double slept = guest_slept(&run->guest);
    if (slept > 0 && sink->meta->rate > 0)
        sink->meta->seconds = (double)sink->weight / sink->meta->rate + slept;
    if (run->settings->duration > 0 && sink->meta->seconds > run->settings->duration)
        sink->meta->seconds = run->settings->duration;
    return status;
}

static bool should_stop(struct run *run)
{
    const struct emulated_settings *settings = run->settings;
    if (reached_duration(run))
        return true;
    if (!settings->exact && settings->duration > 0 &&
        guest_seconds(&run->guest) >= settings->duration + stream_lag)
        return true;
    run->guest.timed_out =
        settings->timeout > 0 && capture_elapsed(run->capture) > settings->timeout;
    return run->guest.timed_out || (settings->duration == 0 && guest_hangs(&run->guest));
}

static enum status step(struct event_source *source, double patience, struct error *err)
{
    struct run *run = (struct run *)source;
    enum status status = read_pipes(run, patience, err);
    source->ended = status == STATUS_END;
    if (status != STATUS_OK)
        return source->ended ? STATUS_OK : status;
    guest_watch(&run->guest);
    if (!run->guest.stopping && should_stop(run))
        guest_stop(&run->guest);
    if (run->guest.stopping && clock_now() - run->guest.stopped_at > seconds_to_stop)
        process_kill(&run->guest.qemu.process);
    if (!run->settings->exact && !run->guest.stopping)
        stream_capture_watch(run->stream, guest_seconds(&run->guest));
    return tally(run, false, err);
}

/* Stops QEMU if it still runs, and takes in all that it has sent. */
static enum status drain(struct run *run, struct error *err)
{
    if (!run->source.ended && !run->guest.stopping)
        guest_stop(&run->guest);
    while (!run->source.ended) {
        enum status status = step(&run->source, patience_at_end, err);
        if (status != STATUS_OK)
            return status;
    }
    if (!process_wait(&run->guest.qemu.process, seconds_to_stop))
        process_kill(&run->guest.qemu.process);
    guest_show_last_errors(&run->guest);
    return tally(run, true, err);
}

static enum status explain_silence(const struct image *image, struct error *err)
{
    struct image_symbol tables;
    if (image_find_symbol(image, FWPROF_ROOT_SYMBOL, &tables))
        return error_set(err,
                         "%s sent no stream: its tables go out only at fwprof_flush, fwprof_stop "
                         "or the end of main, and with no transport `fwprof fetch` reads them; or "
                         "pass --exact",
                         image_info(image)->path);
    return error_set(err,
                     "%s sent no stream; check that it calls fwprof_start, with "
                     "fwprof_semihosting or on the console UART, or pass --exact",
                     image_info(image)->path);
}

static enum status conclude(struct run *run, enum status status, struct error *err)
{
    bool profiler_stopped = run->stream && stream_capture_stopped(run->stream);
    struct error ignored;
    if (run->stream_came && run->settings->stream_path) {
        enum status saved = output_publish(&run->stream_copy, false, status ? &ignored : err);
        status = status ? status : saved;
    }
    if (status == STATUS_OK)
        status = guest_verdict(&run->guest, profiler_stopped && !run->settings->exact, err);
    if (status == STATUS_OK && !run->settings->exact && !stream_capture_has_frames(run->stream))
        status = explain_silence(run->capture->image, err);
    if (run->settings->exact)
        stream_capture_close(run->stream, STATUS_OK, &ignored);
    else
        status = stream_capture_close(run->stream, status, err);
    capture_close(&run->unkept);
    output_close(&run->stream_copy);
    flow_free(run->plugin.flow);
    plugin_reader_free(&run->plugin);
    qemu_close(&run->guest.qemu);
    return status;
}

/* Sets `*refused` if QEMU would not load the plugin. */
static enum status attempt(struct capture *capture, const struct emulated_settings *settings,
                           bool with_plugin, bool *refused, struct error *err)
{
    struct run *run = calloc(1, sizeof *run);
    if (!run)
        return error_no_memory(err);
    run->source.step = step;
    run->capture = capture;
    run->settings = settings;
    run->guest.show_errors = settings->errors;
    enum status status = STATUS_OK;
    if (settings->stream_path)
        status = output_open(&run->stream_copy, settings->stream_path, err);
    if (status == STATUS_OK)
        status = start(run, with_plugin ? tracing_for(run) : QEMU_TRACE_NOTHING, err);
    if (status == STATUS_OK)
        status = capture_run(capture, (struct event_source *[]){&run->source}, 1, err);
    if (status == STATUS_OK)
        status = drain(run, err);
    *refused = status == STATUS_OK && with_plugin && guest_refused_plugin(&run->guest);
    if (*refused)
        status = error_set(err,
                           "%s cannot load plugins of this kind, and --exact needs one; use a "
                           "QEMU from 7.2 on that was built with --enable-plugins",
                           run->guest.qemu.name);
    status = conclude(run, status, err);
    free(run);
    return status;
}

enum status emulated_capture(struct capture *capture, const struct emulated_settings *settings,
                             struct error *err)
{
    if (!settings->exact && !has_runtime(capture->image))
        return error_set(err,
                         "%s has no fwprof runtime, so it would send nothing; pass --exact to "
                         "profile it as it is, or link the runtime in",
                         image_info(capture->image)->path);
    if (settings->stream_path &&
        file_is_same(settings->stream_path, image_info(capture->image)->path))
        return error_usage(err, "%s is the ELF itself; name another file with --save-stream",
                           settings->stream_path);
    const char *output = capture->settings.output;
    if (settings->stream_path && output &&
        (!strcmp(settings->stream_path, output) || file_is_same(settings->stream_path, output)))
        return error_usage(err, "%s is the capture file; name another file with --save-stream",
                           settings->stream_path);
    bool refused = false;
    enum status status = attempt(capture, settings, true, &refused, err);
    if (!refused || settings->exact)
        return status;
    sink_notice(&capture->sink, "this QEMU does not take the plugin, so a hang will go unnoticed");
    return attempt(capture, settings, false, &refused, err);
}
