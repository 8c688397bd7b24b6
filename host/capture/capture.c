#include "capture/capture.h"

#include "capture/missing_sleep.h"
#include "image/image.h"
#include "os/clock.h"
#include "os/signals.h"
#include "profile/file/file.h"
#include "profile/resolve.h"

#include <math.h>

static const double longest_wait = 0.1;
static const double observe_interval = 0.1;
/* With a method's longest wait on top, this stays under a second. */
static const double flush_interval = 0.75;

enum status capture_open(struct capture *capture, struct image *image,
                         const struct capture_settings *settings, struct error *err)
{
    *capture = (struct capture){.image = image, .settings = *settings};
    enum status status = profile_create(&capture->profile, err);
    if (status != STATUS_OK)
        return status;
    capture->sink = profile_sink(capture->profile, image);
    capture->sink.force = settings->force;
    capture->sink.weight_limit = settings->sample_limit;
    capture->sink.console = settings->observer.console;
    status = profile_set_firmware(capture->profile, image, err);
    if (status != STATUS_OK || !settings->output)
        return status;
    if (file_is_same(settings->output, image_info(image)->path))
        return error_usage(err, "%s is the ELF itself; name another file with -o",
                           settings->output);
    status = profile_writer_open(settings->output, &capture->writer, err);
    capture->sink.drops_times = settings->without_times;
    if (status == STATUS_OK && !settings->without_times)
        capture->sink.consumers[capture->sink.consumer_count++] =
            profile_writer_consumer(capture->writer);
    return status;
}

enum status capture_begin(struct capture *capture, const char *method, const char *source,
                          struct error *err)
{
    struct profile *profile = capture->profile;
    capture->begun = true;
    capture->began_at = clock_now();
    capture->observed_at = capture->began_at;
    capture->flushed_at = capture->began_at;
    profile->meta.date = clock_calendar();
    enum status status = profile_set_text(profile, &profile->meta.method, method, err);
    return status == STATUS_OK ? profile_set_text(profile, &profile->meta.source, source, err)
                               : status;
}

double capture_elapsed(const struct capture *capture)
{
    return capture->begun ? clock_now() - capture->began_at : 0;
}

bool capture_continues(const struct capture *capture)
{
    double duration = capture->settings.duration;
    return !capture->stop && !signals_stop_requested() && sink_room(&capture->sink) > 0 &&
           (duration == 0 || capture_elapsed(capture) < duration);
}

static enum status bring_up_to_date(struct capture *capture, struct error *err)
{
    enum status status = cores_gather(&capture->sink, err);
    return status == STATUS_OK ? profile_resolve(capture->profile, capture->image, err) : status;
}

enum status capture_poll(struct capture *capture, struct error *err)
{
    const struct capture_observer *observer = &capture->settings.observer;
    double now = clock_now();
    if (now - capture->observed_at < observe_interval)
        return STATUS_OK;
    capture->observed_at = now;

    enum status status = bring_up_to_date(capture, err);
    if (status == STATUS_OK && capture->writer && !capture->settings.whole_or_nothing &&
        now - capture->flushed_at >= flush_interval && !profile_is_empty(capture->profile)) {
        capture->flushed_at = now;
        status = profile_writer_flush(capture->writer, capture->profile, false, err);
    }
    if (status == STATUS_OK && observer->progress)
        status = observer->progress(observer->console.context, capture, err);
    return status;
}

enum status capture_run(struct capture *capture, struct event_source *const *sources, size_t count,
                        struct error *err)
{
    enum status status = STATUS_OK;
    while (status == STATUS_OK && capture_continues(capture)) {
        double due = INFINITY;
        for (size_t i = 0; status == STATUS_OK && i < count; i++) {
            struct event_source *source = sources[i];
            if (!source->ended && clock_now() >= source->not_before)
                status = source->step(source, longest_wait / (double)count, err);
            if (!source->ended)
                due = fmin(due, source->not_before);
        }
        if (status == STATUS_OK)
            status = capture_poll(capture, err);
        if (isinf(due))
            break;
        double wait = fmin(due - clock_now(), longest_wait);
        if (status == STATUS_OK && wait > 0)
            clock_sleep(wait);
    }
    return status;
}

void capture_reset(struct capture *capture)
{
    if (capture->sink.weight_limit)
        capture->sink.weight_limit += capture->profile->total;
    profile_reset(capture->profile);
    capture->profile->trace_events = 0;
}

static enum ending ordinary_ending(const struct capture *capture)
{
    double duration = capture->settings.duration;
    if (sink_room(&capture->sink) == 0)
        return ENDING_SAMPLES;
    if (duration > 0 && capture_elapsed(capture) >= duration)
        return ENDING_DURATION;
    return capture_continues(capture) ? ENDING_FINISHED : ENDING_INTERRUPTED;
}

void capture_finish_failed(struct capture *capture, const struct error *cause)
{
    static const char code[] = "ended-early";
    struct error ignored;
    if (capture->finished)
        return;
    sink_end(&capture->sink, ENDING_ERROR);
    (void)sink_warn(&capture->sink, &ignored, code, "the capture ended early: %s", cause->text);
    (void)capture_finish(capture, &ignored);
    /* It is for the file's readers; the caller tells of the failure itself. */
    warnings_remove(capture->sink.warnings, code);
}

enum status capture_finish(struct capture *capture, struct error *err)
{
    if (capture->finished)
        return STATUS_OK;
    if (profile_is_empty(capture->profile))
        return error_set(err, "the capture has no samples and no calls, so no file was written; "
                              "check that the firmware runs, and capture for longer");
    sink_end(&capture->sink, ordinary_ending(capture));
    enum status status = bring_up_to_date(capture, err);
    if (status == STATUS_OK)
        status = missing_sleep_check(capture, err);
    if (status == STATUS_OK && capture->writer)
        status = profile_writer_flush(capture->writer, capture->profile, true, err);
    capture->finished = status == STATUS_OK;
    return status;
}

void capture_close(struct capture *capture)
{
    profile_writer_close(capture->writer);
    profile_free(capture->profile);
    *capture = (struct capture){0};
}
