/* Runs any sampler: chooses it, paces it, and looks after the target meanwhile. */
#include "base/text.h"
#include "capture/samplers/sampler.h"
#include "image/image.h"
#include "os/clock.h"
#include "os/signals.h"
#include "target/watch.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LOOK_INTERVAL 0.1
/* Under a cap on the rate, one `take` gets this many seconds' worth of samples, or one. */
#define BURST_TIME 0.001

struct driver {
    struct event_source source;
    struct sampling sampling;
    const struct sampler *sampler;
    struct watch watch;
    double look_at;
    double slot_start; /* Under a cap on the rate, of the time that the next `take` stands for. */
    double slot_moment;

    unsigned resets;
    double reset_at;
    bool told_of_fault;
};

struct event_stamp sampling_stamp(const struct sampling *sampling)
{
    return (struct event_stamp){capture_elapsed(sampling->capture), true,
                                (uint8_t)sampling->target->link->settings.core};
}

static bool can_use(struct sampling *sampling, const struct sampler *sampler, struct error *why)
{
    if (sampling->settings->stacks && !sampler->takes_stacks) {
        error_write(why, "--stacks needs --method halt");
        return false;
    }
    return sampler->applies(sampling, why);
}

static enum status choose_named(struct driver *driver, const char *name, struct error *err)
{
    for (size_t i = 0; (driver->sampler = sampler_at(i)); i++) {
        if (strcmp(driver->sampler->name, name) != 0)
            continue;
        if (can_use(&driver->sampling, driver->sampler, err))
            return STATUS_OK;
        error_prefix(err, "cannot use --method %s", name);
        return STATUS_FAILED;
    }
    return error_usage(err, "there is no method '%s'", name);
}

static void warn_of_halting(const struct sampling *sampling, const char *reason)
{
    struct error cap = {""};
    if (sampling->settings->max_stopped < 1)
        error_write(&cap, "; the core is stopped for at most %.3g%% of the time (--max-stopped)",
                    100 * sampling->settings->max_stopped);
    sink_notice(sampling->sink,
                "warning: sampling by halting the core, because %s. Halting can upset a motor, "
                "a radio or a watchdog%s",
                sampling->settings->stacks ? "stacks need that" : reason, cap.text);
}

static enum status choose_best(struct driver *driver, struct error *err)
{
    struct sampling *sampling = &driver->sampling;
    const struct link *link = sampling->target->link;
    struct error passed_over = {""};
    for (size_t i = 0; (driver->sampler = sampler_at(i)); i++) {
        if (can_use(sampling, driver->sampler, err))
            break;
        if (link->broken)
            return STATUS_FAILED;
        passed_over = *err;
    }
    if (!driver->sampler)
        return STATUS_FAILED;
    if (driver->sampler->stops_core)
        warn_of_halting(sampling, passed_over.text);
    else
        sink_notice(sampling->sink, "sampling by %s, through %s", driver->sampler->name,
                    link->name);
    return STATUS_OK;
}

static const char *doubt_of_halt(const struct sampling *sampling)
{
    return sampling->target->link->may_resume_at_close
               ? ", though some GDB servers resume it when their client leaves"
               : "";
}

static enum status tell_of_stop(struct driver *driver, const struct watch_report *report,
                                struct error *err)
{
    struct capture *capture = driver->sampling.capture;
    struct short_text when = text_seconds(capture_elapsed(capture));
    driver->sampling.ended = true;
    sink_end(&capture->sink, report->state == CORE_EXITED      ? ENDING_EXITED
                             : report->state == CORE_LOCKED_UP ? ENDING_FAULT
                                                               : ENDING_HALTED);
    if (report->state == CORE_EXITED) {
        sink_notice(&capture->sink, "the firmware exited after %s", when.text);
        return STATUS_OK;
    }
    if (report->state == CORE_LOCKED_UP)
        return sink_warn(&capture->sink, err, "target-locked-up",
                         "the core locked up after %s, by a fault inside a fault handler; the "
                         "capture ended there, and the core was not resumed",
                         when.text);
    struct image_place place;
    enum status status = image_resolve(capture->image, report->pc, &place, err);
    if (status != STATUS_OK)
        return status;
    return sink_warn(&capture->sink, err, "target-stopped",
                     "the core stopped at 0x%08" PRIx64 " (%s) after %s, at a breakpoint, on a "
                     "fault or for another debugger; the capture ended there, and the core is "
                     "left halted%s",
                     report->pc, place.depth ? place.levels[place.depth - 1].name : "unknown code",
                     when.text, doubt_of_halt(&driver->sampling));
}

static enum status tell_of_reset(struct driver *driver, struct error *err)
{
    struct capture *capture = driver->sampling.capture;
    double now = capture_elapsed(capture);
    /* One reset can show in several ways, a look or two apart. */
    if (driver->resets && now - driver->reset_at < 3 * LOOK_INTERVAL)
        return STATUS_OK;
    driver->reset_at = now;
    if (driver->resets++ == 0)
        sink_notice(&capture->sink, "the target was reset");
    return sink_warn(&capture->sink, err, "target-reset",
                     "the target was reset during the capture (resets seen: %u, the last after "
                     "%s), so the profile includes its start-up%s",
                     driver->resets, text_seconds(now).text,
                     driver->sampler->stops_core ? "; halting may have upset a watchdog" : "");
}

static enum status tell_of_fault(struct driver *driver, unsigned exception, struct error *err)
{
    struct capture *capture = driver->sampling.capture;
    char name[40];
    cpu_interrupt_name(image_info(capture->image)->cpu, exception, name, sizeof name);
    driver->told_of_fault = true;
    sink_end(&capture->sink, ENDING_FAULT);
    sink_notice(&capture->sink, "the core is in its %s handler", name);
    return sink_warn(&capture->sink, err, "target-fault",
                     "the core was in its %s handler after %s; the firmware has probably "
                     "crashed, so look at it in a debugger",
                     name, text_seconds(capture_elapsed(capture)).text);
}

static enum status look(struct driver *driver, struct error *err)
{
    struct watch_report report;
    enum status status = watch_poll(&driver->watch, &report, err);
    /* Semihosting calls come in runs, and the core stands still until each is served. */
    driver->look_at = clock_now() + (report.served_call ? BURST_TIME : LOOK_INTERVAL);
    driver->sampling.look_now = false;
    unsigned fault = report.fault ? report.fault : driver->sampling.fault;
    if (status == STATUS_OK && report.reset)
        status = tell_of_reset(driver, err);
    if (status == STATUS_OK && fault && !driver->told_of_fault)
        status = tell_of_fault(driver, fault, err);
    if (status == STATUS_OK && report.state != CORE_RUNNING)
        status = tell_of_stop(driver, &report, err);
    return status;
}

static void measure(struct driver *driver)
{
    struct sink *sink = driver->sampling.sink;
    double seconds = capture_elapsed(driver->sampling.capture);
    if (driver->sampler->paced_by_target || seconds <= 0)
        return;
    sink->meta->seconds = seconds;
    sink->meta->rate = (double)sink->weight / seconds;
    sink->meta->stopped_share = fmin(driver->sampling.stopped_seconds / seconds, 1);
    sink->meta->unseen_overhead = sink->meta->stopped_share;
    sink->meta->has_overhead = !driver->sampler->stops_core || sink->meta->stopped_share > 0;
}

/* Each `take` has a slot of time, and a random moment in it, so that none locks to a period. */
static enum status take_paced(struct driver *driver, struct error *err)
{
    struct sampling *sampling = &driver->sampling;
    const struct sink *sink = sampling->sink;
    double rate = driver->sampler->paced_by_target ? 0 : sampling->settings->rate;
    uint64_t limit = sink_room(sampling->sink);
    if (rate == 0)
        return driver->sampler->take(sampling, limit, err);

    double burst = fmin(ceil(rate * BURST_TIME), UINT32_MAX);
    uint64_t before = sink->weight + sink->lost[LOSS_INVALID_READS];
    enum status status =
        driver->sampler->take(sampling, (double)limit < burst ? limit : (uint64_t)burst, err);
    double span = (double)(sink->weight + sink->lost[LOSS_INVALID_READS] - before) / rate;
    driver->slot_start = fmax(driver->slot_start + span, clock_now() - LOOK_INTERVAL);
    driver->slot_moment = driver->slot_start + span * random_fraction(&sampling->random);
    return status;
}

static enum status step(struct event_source *source, double patience, struct error *err)
{
    struct driver *driver = (struct driver *)source;
    struct sampling *sampling = &driver->sampling;
    /* Between steps, the core runs. */
    signals_allow_suspend();
    signals_block_suspend();
    sampling->patience = patience;
    enum status status = STATUS_OK;
    double now = clock_now();
    if (sampling->look_now || now >= driver->look_at)
        status = look(driver, err);
    else if (now >= fmax(sampling->not_before, driver->slot_moment))
        status = take_paced(driver, err);
    if (status == STATUS_OK)
        measure(driver);
    double due = fmin(fmax(sampling->not_before, driver->slot_moment), driver->look_at);
    source->not_before = sampling->look_now ? 0 : due;
    source->ended = sampling->ended;
    return status;
}

static enum status begin(struct driver *driver, struct error *err)
{
    struct sampling *sampling = &driver->sampling;
    struct target *target = sampling->target;
    enum status status = watch_start(&driver->watch, target, err);
    if (status == STATUS_OK)
        status = watch_resume(&driver->watch, err);
    if (status == STATUS_OK && target->leave_stopped)
        sink_notice(sampling->sink, "the core runs for the capture, and is halted again after it%s",
                    doubt_of_halt(sampling));
    if (status == STATUS_OK)
        status = capture_begin(sampling->capture, driver->sampler->name, target->link->name, err);
    driver->slot_start = clock_now();
    driver->look_at = driver->slot_start + LOOK_INTERVAL;
    return status;
}

static enum status drive(struct driver *driver, struct error *err)
{
    enum status status = driver->sampler->start(&driver->sampling, err);
    if (status == STATUS_OK)
        status = begin(driver, err);
    struct event_source *source = &driver->source;
    if (status == STATUS_OK)
        status = capture_run(driver->sampling.capture, &source, 1, err);
    if (status == STATUS_OK)
        measure(driver);
    /* What befell the target since the last look decides how it is left. */
    if (status == STATUS_OK && !driver->sampling.target->stopped)
        status = look(driver, err);
    return status;
}

enum status sampling_run(struct capture *capture, struct target *target,
                         const struct sampling_settings *settings, struct error *err)
{
    struct driver driver = {
        .source = {step},
        .sampling = {.capture = capture,
                     .sink = &capture->sink,
                     .target = target,
                     .settings = settings},
    };
    driver.sampling.random.state = (uint64_t)(clock_calendar() * 1e6);
    enum status status =
        settings->method ? choose_named(&driver, settings->method, err) : choose_best(&driver, err);
    if (status != STATUS_OK)
        return status;

    status = drive(&driver, err);
    if (target->link->broken && status != STATUS_OK)
        sink_end(&capture->sink, ENDING_LINK_LOST);
    struct error later;
    enum status finished =
        driver.sampler->finish(&driver.sampling, status == STATUS_OK ? err : &later);
    return status == STATUS_OK ? finished : status;
}
