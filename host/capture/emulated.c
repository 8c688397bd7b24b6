#include "capture/emulated.h"

#include "base/text.h"
#include "capture/stream.h"
#include "emulator/guest.h"
#include "fwprof_tables_format.h"
#include "image/image.h"
#include "os/clock.h"
#include "os/file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    READ_SIZE = 65536
};

static const double patience_at_end = 0.1;
static const double tally_interval = 0.5;
static const double seconds_to_stop = 5;
/* The runtime sends what it holds four times a second, so by then it has sent the run's end. */
static const double stream_lag = 0.5;

struct run {
    struct event_source source;
    struct capture *capture;
    const struct emulated_settings *settings;
    struct guest guest;
    struct plugin_reader plugin;
    struct guest_tasks tasks;
    double tallied_at;
    double last_entry_at; /* On the guest's clock; 0 before. */

    struct stream_capture *stream;
    struct capture unkept; /* Under --exact, a stream on the console is only told from the text. */
    struct output stream_copy;
    bool stream_came;

    uint8_t data[QEMU_PIPE_COUNT][READ_SIZE];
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

static enum plugin_tracing tracing_for(const struct emulated_settings *settings,
                                       const struct image *image)
{
    if (!settings->exact)
        return TRACE_CLOCK;
    return !settings->flat && image_info(image)->cpu ? TRACE_STACKS : TRACE_BLOCKS;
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

static enum status start(struct run *run, struct error *err)
{
    struct capture *capture = run->capture;
    struct qemu_settings settings = run->settings->qemu;
    bool with_stacks = settings.tracing == TRACE_STACKS;
    enum status status =
        with_stacks ? guest_tasks_open(&run->tasks, &capture->sink, err) : STATUS_OK;
    settings.task = run->tasks.layout;
    if (status == STATUS_OK)
        status = qemu_start(&run->guest.qemu, capture->image, &settings, err);
    if (status != STATUS_OK)
        return status;

    struct image_symbol profiler_start = {0};
    image_find_symbol(capture->image, PROFILER_START_SYMBOL, &profiler_start);
    run->plugin = (struct plugin_reader){
        .tasks = &run->tasks,
        .rate = run->guest.qemu.rate,
        .skips_sleep = run->guest.qemu.skips_sleep,
        .duration = run->settings->exact ? run->settings->duration : 0,
        .last_entry = settings.until.entries,
        .profiler_start = run->settings->exact ? 0 : profiler_start.address,
    };
    struct capture_metadata *meta = capture->sink.meta;
    if (run->settings->exact) {
        meta->unit = UNIT_INSTRUCTIONS;
        meta->rate = run->plugin.rate;
        meta->has_stacks = meta->has_calls = with_stacks;
    }
    status = flow_create(&capture->sink, with_stacks, guest_tasks_kernel(&run->tasks),
                         &run->plugin.flow, err);
    if (status != STATUS_OK)
        return status;
    if (run->settings->trace && run->plugin.rate == 0)
        return error_set(
            err,
            "--trace needs a clock that counts instructions; give QEMU's -icount a fixed shift");
    if (run->settings->exact && run->plugin.rate > 0 && !capture->settings.without_times)
        flow_start_clock(run->plugin.flow, run->plugin.rate, run->settings->trace);
    guest_begin(&run->guest, &capture->sink, settings.machine, &run->plugin);
    struct error source;
    error_write(&source, "QEMU %s", settings.machine);
    status = capture_begin(capture, run->settings->exact ? "exact" : "stream", source.text, err);
    return status == STATUS_OK ? open_stream(run, err) : status;
}

/* One core's samples say nothing of those that another still holds. */
static bool samples_reach(const struct run *run, double seconds)
{
    return !run->plugin.progress.has_cores && sink_seconds(&run->capture->sink) >= seconds;
}

static bool reached_duration(const struct run *run)
{
    double duration = run->settings->duration;
    if (duration == 0)
        return false;
    if (run->settings->exact)
        return run->plugin.progress.reached_duration ||
               ((guest_is_idle(&run->guest) || run->guest.qemu.rate == 0) &&
                guest_seconds(&run->guest) >= duration);
    return samples_reach(run, duration) || guest_seconds(&run->guest) >= duration + stream_lag;
}

/* Samples from before the last entry may still be in the firmware, and later ones do not count. */
static void limit_samples(struct run *run)
{
    const struct plugin_progress *progress = &run->plugin.progress;
    double duration = run->settings->duration;
    if (!run->settings->exact && progress->reached_last_entry &&
        (duration == 0 || progress->profiled < duration))
        stream_capture_set_duration(run->stream, progress->profiled);
}

static enum status take_stream(struct run *run, const uint8_t *data, size_t size, struct error *err)
{
    enum status status = STATUS_OK;
    if (run->settings->stream_path)
        status = output_write(&run->stream_copy, data, size, err);
    run->stream_came = true;
    if (status != STATUS_OK || !run->stream)
        return status;
    limit_samples(run);
    return stream_capture_feed(run->stream, data, size, err);
}

static enum status take_trace(struct run *run, const uint8_t *data, size_t size, struct error *err)
{
    struct buffer *rtt = &run->plugin.rtt;
    enum status status = plugin_reader_feed(&run->plugin, data, size, err);
    if (status != STATUS_OK || rtt->size == 0)
        return status;
    status = take_stream(run, rtt->data, rtt->size, err);
    buffer_truncate(rtt, 0);
    return status;
}

static enum status take(struct run *run, enum qemu_pipe pipe, size_t size, struct error *err)
{
    const uint8_t *data = run->data[pipe];
    if (pipe == QEMU_PLUGIN)
        return take_trace(run, data, size, err);
    if (pipe == QEMU_STREAM)
        return take_stream(run, data, size, err);
    guest_note_text(&run->guest, pipe, data, size);
    if (pipe == QEMU_CONSOLE && run->stream && !run->guest.qemu.streams_by_semihosting &&
        !run->plugin.progress.reads_rtt)
        return take_stream(run, data, size, err);
    if (pipe == QEMU_CONSOLE)
        sink_log(&run->capture->sink, data, size);
    return STATUS_OK;
}

static enum status read_pipe(struct run *run, enum qemu_pipe pipe, size_t *size, struct error *err)
{
    struct channel *channel = &run->guest.qemu.process.pipes[pipe];
    enum status status = channel_read(channel, run->data[pipe], READ_SIZE, size, 0, err);
    if (status != STATUS_OK)
        *size = 0;
    if (status == STATUS_END)
        channel_close(channel);
    return status == STATUS_FAILED ? status : STATUS_OK;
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

    /* The plugin's pipe is read last and taken first, so that no sample overtakes the run's end. */
    size_t sizes[QEMU_PIPE_COUNT] = {0};
    enum status status = STATUS_OK;
    for (enum qemu_pipe pipe = QEMU_CONSOLE; status == STATUS_OK && pipe < QEMU_PIPE_COUNT; pipe++)
        status = read_pipe(run, pipe, &sizes[pipe], err);
    for (enum qemu_pipe pipe = QEMU_PIPE_COUNT; status == STATUS_OK && pipe-- > QEMU_CONSOLE;)
        status = sizes[pipe] ? take(run, pipe, sizes[pipe], err) : STATUS_OK;
    return status;
}

static enum status tally(struct run *run, bool last, struct error *err)
{
    if (!run->settings->exact || (!last && clock_now() - run->tallied_at < tally_interval))
        return STATUS_OK;
    enum status status = flow_flush(run->plugin.flow, last, err);
    run->tallied_at = clock_now();
    struct capture_metadata *meta = run->capture->sink.meta;
    double slept = guest_slept(&run->guest);
    if (slept > 0 && meta->rate > 0)
        meta->seconds = (double)run->capture->sink.weight / meta->rate + slept;
    if (run->settings->duration > 0)
        meta->seconds = fmin(meta->seconds, run->settings->duration);
    return status;
}

static bool has_all_samples_to_last_entry(struct run *run)
{
    double now = guest_seconds(&run->guest);
    if (run->last_entry_at == 0)
        run->last_entry_at = now;
    return now >= run->last_entry_at + stream_lag || stream_capture_stopped(run->stream) ||
           (run->plugin.rate > 0 && samples_reach(run, run->plugin.progress.profiled));
}

static bool should_stop(struct run *run)
{
    const struct emulated_settings *settings = run->settings;
    if (run->plugin.progress.reached_last_entry && !settings->exact &&
        has_all_samples_to_last_entry(run))
        return true;
    if (reached_duration(run))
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

static enum status explain_silence(const struct run *run, struct error *err)
{
    const struct image *image = run->capture->image;
    const struct plugin_reader *plugin = &run->plugin;
    struct image_symbol symbol;
    error_write(err, "%s sent no stream: ", image_info(image)->path);
    if (plugin->progress.began && plugin->profiler_start && !plugin->progress.profiler_started)
        error_append(err, "it never called fwprof_start");
    else if (image_find_symbol(image, RTT_POINTER_SYMBOL, &symbol) &&
             !(plugin->progress.abilities & PLUGIN_READS_MEMORY))
        error_append(err, "it uses RTT, and this QEMU lets no plugin read memory; use "
                          "fwprof_semihosting, or `fwprof record --gdb`");
    else if (image_find_symbol(image, FWPROF_ROOT_SYMBOL, &symbol))
        error_append(err, "its tables go out only at fwprof_flush, fwprof_stop or the end of main, "
                          "and with no transport `fwprof fetch` reads them, or a flight recorder");
    else
        error_append(err,
                     "%s, or its timer never fires on %s, or its transport is not one that `run` "
                     "reads (semihosting, RTT, the console UART)",
                     plugin->progress.profiler_started ? "fwprof_start was called, but it failed"
                                                       : "fwprof_start failed or was never called",
                     run->settings->qemu.machine);
    error_append(err, "; --exact needs no stream");
    return STATUS_FAILED;
}

static enum status end_at_last_entry(struct run *run, struct error *err)
{
    const struct run_until *until = &run->settings->qemu.until;
    struct sink *sink = &run->capture->sink;
    struct error place;
    error_write(&place, "%s:%" PRIu64, until->name, until->entries);
    sink_end(sink, ENDING_UNTIL);
    sink->meta->until = strings_keep(sink->strings, place.text);
    if (sink->meta->until)
        return STATUS_OK;
    sink->meta->until = "";
    return error_no_memory(err);
}

static enum status judge_ending(struct run *run, struct error *err)
{
    const struct run_until *until = &run->settings->qemu.until;
    const struct plugin_progress *progress = &run->plugin.progress;
    struct sink *sink = &run->capture->sink;
    bool in_time = run->settings->exact || run->settings->duration == 0 ||
                   progress->profiled < run->settings->duration;
    if (progress->reached_last_entry && run->plugin.profiler_start && !progress->profiler_started)
        return error_set(err,
                         "the run ended at %s before fwprof_start was called; name a later "
                         "function with --until",
                         until->name);
    if (progress->reached_last_entry && in_time)
        return end_at_last_entry(run, err);
    if (run->guest.stopping && reached_duration(run))
        sink_end(sink, ENDING_DURATION);
    bool may_idle = !run->settings->exact && stream_capture_stopped(run->stream) && !until->entries;
    enum status status = guest_verdict(&run->guest, may_idle, err);
    if (!until->entries || !progress->began || progress->reached_last_entry)
        return status;
    struct error count;
    error_write(&count, "%s was entered %s of the %s times that --until asks for", until->name,
                text_count(progress->clock.entries).text, text_count(until->entries).text);
    if (status != STATUS_OK)
        error_append(err, "; %s", count.text);
    else if (run->guest.stopping)
        sink_notice(sink, "%s", count.text);
    else
        status = error_set(err, "the firmware exited when %s", count.text);
    return status;
}

static enum status conclude(struct run *run, enum status status, struct error *err)
{
    struct error ignored;
    if (run->stream_came && run->settings->stream_path) {
        enum status saved = output_publish(&run->stream_copy, false, status ? &ignored : err);
        status = status ? status : saved;
    }
    if (status == STATUS_OK)
        status = judge_ending(run, err);
    if (status == STATUS_OK)
        status = guest_judge_clock(&run->guest, err);
    if (status == STATUS_OK && !run->settings->exact && !stream_capture_has_frames(run->stream))
        status = explain_silence(run, err);
    if (run->settings->exact)
        stream_capture_close(run->stream, STATUS_OK, &ignored);
    else
        status = stream_capture_close(run->stream, status, err);
    capture_close(&run->unkept);
    output_close(&run->stream_copy);
    flow_free(run->plugin.flow);
    guest_tasks_close(&run->tasks);
    plugin_reader_free(&run->plugin);
    qemu_close(&run->guest.qemu);
    return status;
}

/* What a QEMU turned out to lack, before the firmware began. */
enum lack {
    LACKS_NOTHING,
    LACKS_CLOCK,
    LACKS_PLUGINS,
    LACKS_OLD_INTERFACE,
};

static enum lack find_lack(const struct run *run)
{
    const struct plugin_progress *progress = &run->plugin.progress;
    if (run->settings->qemu.tracing != TRACE_NOTHING && guest_refused_plugin(&run->guest))
        return guest_needs_interface_7(&run->guest) && !run->settings->qemu.interface_7
                   ? LACKS_OLD_INTERFACE
                   : LACKS_PLUGINS;
    bool gave_up = run->guest.qemu.needs_clock && progress->began &&
                   !(progress->abilities & PLUGIN_READS_CLOCK);
    return gave_up ? LACKS_CLOCK : LACKS_NOTHING;
}

static enum status attempt(struct capture *capture, const struct emulated_settings *settings,
                           enum lack *lack, struct error *err)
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
        status = start(run, err);
    if (status == STATUS_OK)
        status = capture_run(capture, (struct event_source *[]){&run->source}, 1, err);
    if (status == STATUS_OK)
        status = drain(run, err);
    *lack = status == STATUS_OK ? find_lack(run) : LACKS_NOTHING;
    if (*lack != LACKS_NOTHING)
        status = error_set(err,
                           "%s cannot load plugins of this kind, and %s needs one; use a "
                           "QEMU from 7.2 on that was built with --enable-plugins",
                           run->guest.qemu.name, settings->exact ? "--exact" : "--until");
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
    struct emulated_settings tried = *settings;
    tried.qemu.tracing = tracing_for(settings, capture->image);
    if (settings->trace && tried.qemu.tracing != TRACE_STACKS)
        return error_set(err, "--trace needs call stacks, which fwprof cannot follow on %s",
                         image_info(capture->image)->cpu_name);
    enum lack lack = LACKS_NOTHING;
    enum status status = attempt(capture, &tried, &lack, err);
    if (lack == LACKS_OLD_INTERFACE) {
        tried.qemu.interface_7 = true;
        status = attempt(capture, &tried, &lack, err);
    }
    if (lack == LACKS_NOTHING ||
        (lack == LACKS_PLUGINS && (settings->exact || settings->qemu.until.entries)))
        return status;
    tried.qemu.follows_host = true;
    if (lack == LACKS_PLUGINS) {
        tried.qemu.tracing = TRACE_NOTHING;
        sink_notice(&capture->sink, "this QEMU does not take the plugin, so a hang, or a busy host "
                                    "that skews sleep, will go unnoticed");
    }
    return attempt(capture, &tried, &lack, err);
}
