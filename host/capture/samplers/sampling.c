/*
 * Runs any sampler: chooses it, paces it, and looks after the target meanwhile. Several cores take
 * turns, in a random order and at one pace. So while one is halted the others run, and whichever
 * had to wait for it has got over that before its own turn comes.
 */
#include "base/text.h"
#include "capture/samplers/recheck.h"
#include "capture/samplers/stop.h"
#include "event/cores.h"
#include "image/image.h"
#include "os/clock.h"
#include "os/signals.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LOOK_INTERVAL 0.1
/* Under a cap on the rate, one `take` gets this many seconds' worth of samples, or one. */
#define BURST_TIME 0.001
/* Well over the default cap, which chance may pass in a short capture. */
#define HARMLESS_STOPPED_SHARE 0.2

struct sampled_core {
    struct sampling sampling;
    struct watch watch;
    bool started;
    bool told_of_fault;
};

struct driver {
    struct event_source source;
    struct capture *capture;
    const struct sampling_settings *settings;
    struct sampled_core *cores;
    size_t count;
    const struct sampler *sampler;
    struct random random;
    double look_at;
    double slot_start; /* Under a cap on the rate, of the time that the next `take` stands for. */
    double slot_moment;
    bool stopped; /* A core has, and that ends the capture. */

    struct recheck recheck;
    unsigned resets;
    unsigned warned_resets;
    double reset_at;
};

struct event_stamp sampling_stamp(const struct sampling *sampling)
{
    return (struct event_stamp){capture_elapsed(sampling->capture), true, sampling->target->core};
}

static enum status of_core(const struct sampling *sampling, enum status status, struct error *err)
{
    if (status != STATUS_OK && sampling->core_count > 1)
        error_prefix(err, "core %u", sampling->target->core);
    return status;
}

static bool any_link_is_broken(const struct driver *driver)
{
    bool broken = false;
    for (size_t i = 0; i < driver->count; i++)
        broken |= driver->cores[i].sampling.target->link->broken;
    return broken;
}

static bool can_use(struct driver *driver, struct error *why)
{
    for (size_t i = 0; i < driver->count; i++) {
        struct sampling *sampling = &driver->cores[i].sampling;
        if (target_select(sampling->target, why) != STATUS_OK ||
            !sampler_can_serve(driver->sampler, sampling, why))
            return of_core(sampling, STATUS_FAILED, why) == STATUS_OK;
    }
    return true;
}

static enum status choose_named(struct driver *driver, const char *name, struct error *err)
{
    for (size_t i = 0; (driver->sampler = sampler_at(i)); i++) {
        if (strcmp(driver->sampler->name, name) != 0)
            continue;
        if (can_use(driver, err))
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
    sink_notice(&sampling->capture->sink,
                "warning: sampling by halting the core, because %s. Halting can upset a motor, "
                "a radio or a watchdog%s",
                sampling->settings->stacks ? "stacks need that" : reason, cap.text);
}

static enum status choose_best(struct driver *driver, struct error *err)
{
    struct sampling *sampling = &driver->cores[0].sampling;
    struct error passed_over = {""};
    for (size_t i = 0; (driver->sampler = sampler_at(i)); i++) {
        if (can_use(driver, err))
            break;
        if (any_link_is_broken(driver))
            return STATUS_FAILED;
        passed_over = *err;
    }
    if (!driver->sampler)
        return STATUS_FAILED;
    if (driver->sampler->stops_core)
        warn_of_halting(sampling, passed_over.text);
    else
        sink_notice(&driver->capture->sink, "sampling by %s, through %s", driver->sampler->name,
                    sampling->target->link->name);
    return STATUS_OK;
}

static void note_reset(struct driver *driver)
{
    double now = capture_elapsed(driver->capture);
    /* One reset can show in several ways, a look or two apart. */
    if (driver->resets && now - driver->reset_at < 3 * LOOK_INTERVAL)
        return;
    driver->reset_at = now;
    if (driver->resets++ == 0)
        sink_notice(&driver->capture->sink, "the target was reset");
}

/* Not before the firmware proves the same, since another's start-up is left out. */
static enum status warn_of_resets(struct driver *driver, struct error *err)
{
    if (driver->warned_resets == driver->resets)
        return STATUS_OK;
    driver->warned_resets = driver->resets;
    return sink_warn(&driver->capture->sink, err, "target-reset",
                     "the target was reset during the capture (resets seen: %u, the last after "
                     "%s), so the profile includes its start-up%s",
                     driver->resets, text_seconds(driver->reset_at).text,
                     driver->sampler->stops_core ? "; halting may have upset a watchdog" : "");
}

static enum status look_at_core(struct driver *driver, struct sampled_core *core, bool *reset,
                                struct error *err)
{
    struct sampling *sampling = &core->sampling;
    struct watch_report report = {0};
    enum status status = target_select(sampling->target, err);
    if (status == STATUS_OK)
        status = watch_poll(&core->watch, &report, err);
    /* Semihosting calls come in runs, and the core stands still until each is served. */
    if (report.served_call)
        driver->look_at = clock_now() + BURST_TIME;
    sampling->look_now = false;
    *reset |= report.reset;
    unsigned fault = report.fault ? report.fault : sampling->fault;
    if (status == STATUS_OK && fault && !core->told_of_fault) {
        core->told_of_fault = true;
        status = stop_tell_of_fault(sampling, fault, err);
    }
    if (status != STATUS_OK || report.state == CORE_RUNNING)
        return of_core(sampling, status, err);
    driver->stopped = true;
    return stop_tell_of_halt(sampling, &report, err);
}

/* A link tells of a reset once, whichever core is being looked at. */
static enum status renew_changes(struct driver *driver, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && driver->count > 1 && i < driver->count; i++) {
        struct target *target = driver->cores[i].sampling.target;
        watch_note_reset(&driver->cores[i].watch);
        status = target_select(target, err);
        if (status == STATUS_OK)
            status = target_renew_changes(target, err);
    }
    return status;
}

static enum status look(struct driver *driver, struct error *err)
{
    bool reset = false;
    enum status status = STATUS_OK;
    driver->look_at = INFINITY;
    for (size_t i = 0; status == STATUS_OK && i < driver->count; i++) {
        if (!driver->cores[i].sampling.target->stopped)
            status = look_at_core(driver, &driver->cores[i], &reset, err);
    }
    driver->look_at = fmin(driver->look_at, clock_now() + LOOK_INTERVAL);
    if (status == STATUS_OK && reset)
        status = renew_changes(driver, err);
    if (status == STATUS_OK && reset)
        note_reset(driver);
    return status;
}

static void measure(struct driver *driver)
{
    struct capture_metadata *meta = driver->capture->sink.meta;
    double seconds = capture_elapsed(driver->capture);
    if (driver->sampler->paced_by_target || seconds <= 0)
        return;
    /* Each core is read as often, but one may give no address for some of the time. */
    uint64_t most = 0;
    for (size_t i = 0; i < driver->count; i++) {
        uint64_t weight = driver->cores[i].sampling.sink->weight;
        most = weight > most ? weight : most;
    }
    meta->seconds = seconds;
    meta->rate = (double)most / seconds;
    meta->stopped_share = fmin(driver->cores[0].sampling.stopped_seconds / seconds, 1);
    meta->unseen_overhead = meta->stopped_share;
    meta->has_overhead = !driver->sampler->stops_core || meta->stopped_share > 0;
}

static uint64_t reads_of(const struct sampling *sampling)
{
    return sampling->sink->weight + sampling->sink->lost[LOSS_INVALID_READS];
}

/* Of the samples that --samples still allows, one batch must not take the other cores' too. */
static uint64_t room_of(const struct sampling *sampling)
{
    uint64_t room = sink_room(sampling->sink);
    return room == UINT64_MAX || room == 0 ? room : (room - 1) / sampling->core_count + 1;
}

/* The one that is furthest behind, or any of those; null when all have ended. */
static struct sampling *next_core(struct driver *driver)
{
    struct sampling *next = NULL;
    double least = INFINITY;
    size_t tied = 0;
    for (size_t i = 0; i < driver->count; i++) {
        struct sampling *sampling = &driver->cores[i].sampling;
        double progress =
            driver->sampler->paced_by_target ? sampling->not_before : (double)reads_of(sampling);
        if (sampling->ended || progress > least)
            continue;
        tied = progress < least ? 1 : tied + 1;
        least = progress;
        if (random_below(&driver->random, tied) == 0)
            next = sampling;
    }
    return next;
}

static void share_pace(struct driver *driver, const struct sampling *last)
{
    for (size_t i = 0; i < driver->count; i++) {
        struct sampling *sampling = &driver->cores[i].sampling;
        sampling->not_before = last->not_before;
        sampling->stopped_seconds = last->stopped_seconds;
        sampling->halts = last->halts;
    }
}

/* Each `take` has a slot of time, and a random moment in it, so that none locks to a period. */
static enum status take_in_slot(struct driver *driver, struct sampling *sampling, struct error *err)
{
    double rate = driver->settings->rate;
    uint64_t limit = room_of(sampling);
    double burst = fmin(ceil(rate * BURST_TIME), UINT32_MAX);
    uint64_t before = reads_of(sampling);
    enum status status =
        driver->sampler->take(sampling, (double)limit < burst ? limit : (uint64_t)burst, err);
    double span = (double)(reads_of(sampling) - before) / rate / (double)driver->count;
    driver->slot_start = fmax(driver->slot_start + span, clock_now() - LOOK_INTERVAL);
    driver->slot_moment = driver->slot_start + span * random_fraction(&driver->random);
    return status;
}

static enum status take(struct driver *driver, struct sampling *sampling, struct error *err)
{
    bool paced_by_target = driver->sampler->paced_by_target;
    enum status status = target_select(sampling->target, err);
    if (status != STATUS_OK)
        return of_core(sampling, status, err);
    /* One whose stream never pauses must not keep the others waiting. */
    sampling->not_before = clock_now();
    status = paced_by_target || driver->settings->rate == 0
                 ? driver->sampler->take(sampling, room_of(sampling), err)
                 : take_in_slot(driver, sampling, err);
    if (!paced_by_target)
        share_pace(driver, sampling);
    if (sampling->look_now)
        driver->look_at = 0;
    return of_core(sampling, status, err);
}

static enum status step(struct event_source *source, double patience, struct error *err)
{
    struct driver *driver = (struct driver *)source;
    struct sampling *next = next_core(driver);
    /* Between steps, the core runs. */
    signals_allow_suspend();
    signals_block_suspend();
    next->patience = patience;
    enum status status = STATUS_OK;
    double now = clock_now();
    if (now >= driver->look_at)
        status = look(driver, err);
    else if (now >= fmax(next->not_before, driver->slot_moment))
        status = take(driver, next, err);
    if (status == STATUS_OK) {
        measure(driver);
        status = recheck_step(&driver->recheck, err);
    }
    if (status == STATUS_OK && driver->recheck.confirmed_at > driver->reset_at)
        status = warn_of_resets(driver, err);
    next = next_core(driver);
    source->ended = driver->stopped || driver->recheck.ends_capture || !next;
    if (next)
        source->not_before = fmin(fmax(next->not_before, driver->slot_moment), driver->look_at);
    return status;
}

static enum status start_core(struct driver *driver, struct sampled_core *core, struct error *err)
{
    enum status status = target_select(core->sampling.target, err);
    core->started = status == STATUS_OK;
    if (status == STATUS_OK)
        status = driver->sampler->start(&core->sampling, err);
    if (status == STATUS_OK)
        status = watch_start(&core->watch, core->sampling.target, driver->sampler->stops_core, err);
    return of_core(&core->sampling, status, err);
}

static enum status resume_core(struct sampled_core *core, struct error *err)
{
    struct sampling *sampling = &core->sampling;
    enum status status = target_select(sampling->target, err);
    if (status == STATUS_OK)
        status = watch_resume(&core->watch, err);
    if (status == STATUS_OK && sampling->target->leave_stopped)
        sink_notice(sampling->sink, "the core runs for the capture, and is halted again after it%s",
                    stop_doubt_of_halt(sampling));
    return of_core(sampling, status, err);
}

static enum status begin(struct driver *driver, struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < driver->count; i++)
        status = start_core(driver, &driver->cores[i], err);
    for (size_t i = 0; status == STATUS_OK && i < driver->count; i++)
        status = recheck_add(&driver->recheck, &driver->cores[i].sampling, driver->sampler, err);
    for (size_t i = 0; status == STATUS_OK && i < driver->count; i++)
        status = resume_core(&driver->cores[i], err);
    if (status == STATUS_OK)
        status = capture_begin(driver->capture, driver->sampler->name,
                               driver->cores[0].sampling.target->link->name, err);
    driver->slot_start = clock_now();
    driver->look_at = driver->slot_start + LOOK_INTERVAL;
    return status;
}

static enum status warn_of_waiting(struct driver *driver, struct error *err)
{
    struct sink *sink = &driver->capture->sink;
    if (driver->count < 2 ||
        fmin(sink->meta->stopped_share, driver->settings->max_stopped) <= HARMLESS_STOPPED_SHARE)
        return STATUS_OK;
    return sink_warn(
        sink, err, "cores-held-up",
        "one core or another was halted for %.0f%% of the time, so code that waits for "
        "another core may read too high by as much; lower --max-stopped",
        100 * sink->meta->stopped_share);
}

static enum status drive(struct driver *driver, struct error *err)
{
    enum status status = begin(driver, err);
    struct event_source *source = &driver->source;
    if (status == STATUS_OK)
        status = capture_run(driver->capture, &source, 1, err);
    if (status == STATUS_OK)
        measure(driver);
    if (status == STATUS_OK)
        status = warn_of_waiting(driver, err);
    recheck_hurry(&driver->recheck);
    /* What befell the target since the last look decides how it is left. */
    return status == STATUS_OK ? look(driver, err) : status;
}

/* A core that is switched off, or has no profiler, does not spoil the capture of the others. */
static enum status finish_core(struct driver *driver, struct sampling *sampling, struct error *err)
{
    struct error cause;
    enum status selected =
        sampling->target->link->broken ? STATUS_OK : target_select(sampling->target, &cause);
    enum status status = driver->sampler->finish(sampling, err);
    if (selected != STATUS_OK) {
        *err = cause;
        return of_core(sampling, selected, err);
    }
    if (status == STATUS_OK || !sink_is_empty(sampling->sink) || sampling->sink->discard ||
        sink_is_empty(&driver->capture->sink))
        return of_core(sampling, status, err);
    cause = *err;
    return sink_warn(sampling->sink, err, "core-without-samples", "%s", cause.text);
}

static enum status run(struct driver *driver, struct error *err)
{
    const char *method = driver->settings->method;
    enum status status = method ? choose_named(driver, method, err) : choose_best(driver, err);
    if (status != STATUS_OK)
        return status;

    status = drive(driver, err);
    if (any_link_is_broken(driver) && status != STATUS_OK)
        sink_end(&driver->capture->sink, ENDING_LINK_LOST);
    struct error later;
    for (size_t i = 0; i < driver->count && driver->cores[i].started; i++) {
        enum status finished =
            finish_core(driver, &driver->cores[i].sampling, status == STATUS_OK ? err : &later);
        status = status == STATUS_OK ? finished : status;
    }
    enum status ended = recheck_end(&driver->recheck, status == STATUS_OK ? err : &later);
    if (ended == STATUS_OK && driver->capture->sink.meta->ending != ENDING_REFLASHED)
        ended = warn_of_resets(driver, status == STATUS_OK ? err : &later);
    status = status == STATUS_OK ? ended : status;
    enum status gathered = cores_gather(&driver->capture->sink, status == STATUS_OK ? err : &later);
    return status == STATUS_OK ? gathered : status;
}

enum status sampling_run(struct capture *capture, struct target *targets, size_t count,
                         const struct sampling_settings *settings, struct error *err)
{
    struct driver driver = {{step}, capture, settings, calloc(count, sizeof *driver.cores), count};
    driver.random.state = (uint64_t)(clock_calendar() * 1e6);
    enum status status = driver.cores ? STATUS_OK : error_no_memory(err);
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        struct sampling *sampling = &driver.cores[i].sampling;
        *sampling = (struct sampling){capture, &capture->sink, &targets[i], settings, count};
        sampling->watch = &driver.cores[i].watch;
        sampling->random.state = random_next(&driver.random);
        if (count > 1)
            status = cores_sink(&capture->sink, targets[i].core, &sampling->sink, err);
    }
    if (status == STATUS_OK)
        status = run(&driver, err);
    free(driver.cores);
    return status;
}
