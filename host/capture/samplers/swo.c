#include "capture/samplers/swo.h"

#include "base/text.h"
#include "capture/samplers/swo_setup.h"
#include "decode/swo/swo.h"
#include "link/cortex_m.h"
#include "os/clock.h"

#include <math.h>

/* Once we have set the DWT up, this long without a sample means that none will come. */
#define PATIENCE_SECONDS 5.0
/* A sleeping core still sends samples, so a pause this long, and of this many periods, is a fault.
 */
#define SILENT_SECONDS 1.0
#define SILENT_PERIODS 50
/* Over this long, the host's clock is good enough to check the target's to within that share. */
#define CLOCK_CHECK_SECONDS 1.0
#define CLOCK_TOLERANCE 0.1

enum {
    READ_SIZE = 16 * 1024,
    /* Interrupts may overflow the wire once in so many samples, judged after so many times. */
    SAMPLES_AN_OVERFLOW = 10,
    FEWEST_OVERFLOWS = 32,
};

struct receiver {
    struct event_source source; /* Where there is no debugger. */
    struct capture *capture;
    struct byte_link *link;
    bool overran; /* The probe lost bytes. */
    bool told_of_silence;
    struct swo_setup setup;
    double measured_from;
    uint64_t weight_before;
    double pause;   /* The time spent listening since the last sample. */
    double silence; /* The sum of the earlier pauses that were faults. */
    struct swo_decoder decoder;
};

static struct receiver *receiver_create(struct capture *capture)
{
    struct receiver *receiver = calloc(1, sizeof *receiver);
    if (!receiver)
        return NULL;
    receiver->capture = capture;
    receiver->decoder.events.sink = &capture->sink;
    return receiver;
}

/* The time before the first sample is not the target's: it may not have been sending yet. */
static void measure(struct receiver *receiver, bool restart)
{
    struct sink *sink = receiver->decoder.events.sink;
    double now = capture_elapsed(receiver->capture);
    sink->meta->has_overhead = true; /* The trace unit takes no time from the core. */
    if (restart) {
        receiver->measured_from = now;
        receiver->weight_before = sink->weight;
    } else if (sink->weight > receiver->weight_before && now > receiver->measured_from) {
        sink->meta->rate =
            (double)(sink->weight - receiver->weight_before) / (now - receiver->measured_from);
    }
}

static bool is_silent(const struct receiver *receiver)
{
    double rate = receiver->decoder.events.sink->meta->rate;
    return receiver->decoder.events.samples &&
           receiver->pause > fmax(SILENT_SECONDS, rate > 0 ? SILENT_PERIODS / rate : 0);
}

/* A silence says nothing of the rate. */
static void end_pause(struct receiver *receiver, bool was_silent)
{
    if (was_silent) {
        receiver->silence += receiver->pause;
        receiver->measured_from += receiver->pause;
    }
    receiver->pause = 0;
}

static enum status warn_of_silence(const struct receiver *receiver, struct error *err)
{
    struct sink *sink = receiver->decoder.events.sink;
    bool for_good = is_silent(receiver);
    if (for_good)
        sink_end(sink, ENDING_SILENT);
    else if (receiver->silence == 0)
        return STATUS_OK;
    return sink_warn(sink, err, "went-silent",
                     "the SWO samples stopped %s, and the profile lacks %s of the capture's %s; "
                     "the firmware may have taken the pin, changed the clock or entered deep sleep",
                     for_good ? "for good" : "for a time",
                     text_seconds(receiver->silence + (for_good ? receiver->pause : 0)).text,
                     text_seconds(capture_elapsed(receiver->capture)).text);
}

static enum status receive(struct receiver *receiver, double patience, struct error *err)
{
    struct swo_decoder *decoder = &receiver->decoder;
    uint8_t data[READ_SIZE];
    size_t got;
    double began = clock_now();
    enum status status = byte_link_read(receiver->link, data, sizeof data, &got, patience, err);
    /* Time in which the host itself stood still is no silence. */
    receiver->pause += fmin(clock_now() - began, patience);
    if (status == STATUS_TIMEOUT)
        return STATUS_OK;
    if (status != STATUS_OK) {
        sink_end(decoder->events.sink, ENDING_LINK_LOST);
        error_prefix(err, "the SWO link was cut");
        return STATUS_FAILED;
    }
    decoder->events.arrival.time = capture_elapsed(receiver->capture);
    decoder->events.arrival.has_time = true;
    if (receiver->overran)
        status = swo_note_loss(decoder, err);
    receiver->overran = false;

    uint64_t before = decoder->events.samples;
    bool was_silent = is_silent(receiver);
    if (status == STATUS_OK && was_silent)
        status = swo_events_break(&decoder->events, err);
    if (status == STATUS_OK)
        status = swo_feed(decoder, data, got, err);
    if (decoder->events.samples == before && before)
        return status;
    end_pause(receiver, was_silent);
    bool restart = before == 0;
    if (restart || sink_room(decoder->events.sink) || decoder->events.sink->meta->rate == 0)
        measure(receiver, restart);
    return status;
}

static enum status check_clock(const struct receiver *receiver, struct error *err)
{
    const struct swo_events *events = &receiver->decoder.events;
    double by_target = swo_events_rate(events), by_host = events->sink->meta->rate;
    if (by_target == 0 || by_host == 0 || receiver->decoder.damaged_places ||
        events->arrival.time - receiver->measured_from < CLOCK_CHECK_SECONDS ||
        fabs(by_host / by_target - 1) < CLOCK_TOLERANCE)
        return STATUS_OK;
    return sink_warn(
        events->sink, err, "swo-clock",
        "the SWO timestamps ran at about %s Hz, and not %s, so times and durations are off; "
        "check --cpu-hz, or the firmware changes its clock or stops it in sleep",
        text_count((uint64_t)(events->timestamp_hz * by_host / by_target)).text,
        text_count((uint64_t)events->timestamp_hz).text);
}

/* Keeps `status` and `err` where the capture had failed already. */
static enum status conclude(struct receiver *receiver, enum status status, struct error *err)
{
    struct error later;
    enum status finished =
        swo_finish(&receiver->decoder, receiver->link->name, status == STATUS_OK ? err : &later);
    if (status == STATUS_OK && finished == STATUS_OK)
        finished = warn_of_silence(receiver, err);
    if (status == STATUS_OK && finished == STATUS_OK)
        finished = check_clock(receiver, err);
    return status == STATUS_OK ? finished : status;
}

static enum status step(struct event_source *source, double patience, struct error *err)
{
    struct receiver *receiver = (struct receiver *)source;
    enum status status = receive(receiver, patience, err);
    if (!receiver->told_of_silence && !receiver->decoder.events.samples &&
        capture_elapsed(receiver->capture) > PATIENCE_SECONDS) {
        sink_notice(receiver->decoder.events.sink, "still waiting for SWO PC samples from %s",
                    receiver->link->name);
        receiver->told_of_silence = true;
    }
    return status;
}

enum status swo_capture(struct capture *capture, struct byte_link *link, uint64_t cpu_hz,
                        struct error *err)
{
    struct receiver *receiver = receiver_create(capture);
    if (!receiver)
        return error_no_memory(err);
    receiver->link = link;
    receiver->decoder.events.timestamp_hz = (double)cpu_hz;
    enum status status = capture_begin(capture, "swo", link->name, err);
    struct event_source *source = &receiver->source;
    source->step = step;
    if (status == STATUS_OK)
        status = capture_run(capture, &source, 1, err);
    status = conclude(receiver, status, err);
    free(receiver);
    return status;
}

/* A probe's SWO input is often not wired, so it is used only when asked for by name. */
static bool applies(struct sampling *sampling, struct error *why)
{
    const struct sampling_settings *settings = sampling->settings;
    struct target *target = sampling->target;
    if (!settings->swo && !(settings->method && target->link->has_swo)) {
        error_write(why, "name the source of the SWO bytes with --swo");
        return false;
    }
    if (!cortex_m_can_debug(&target->link->settings)) {
        error_write(why, "only a Cortex-M has SWO");
        return false;
    }
    if (!target->link->reads_while_running && target_hold(target, why) != STATUS_OK)
        return false;
    return swo_core_can_trace(target, why);
}

static enum status start(struct sampling *sampling, struct error *err)
{
    const struct sampling_settings *settings = sampling->settings;
    struct link *link = sampling->target->link;
    struct receiver *receiver = sampling->state = receiver_create(sampling->capture);
    if (!receiver)
        return error_no_memory(err);
    receiver->decoder.events.arrival.core = (uint8_t)link->settings.core;
    enum status status = settings->swo
                             ? byte_link_open(settings->swo, settings->baud, &receiver->link, err)
                             : link->operations->open_swo(link, settings->baud, &receiver->overran,
                                                          &receiver->link, err);
    bool from_server = settings->swo && channel_is_address(settings->swo);
    if (status == STATUS_OK) {
        unsigned baud = receiver->link->baud ? receiver->link->baud : settings->baud;
        status = swo_set_up(sampling, from_server ? 0 : baud, &receiver->setup, err);
        receiver->decoder.events.timestamp_hz = receiver->setup.timestamp_hz;
        return status;
    }
    if (from_server)
        error_append(err, "; OpenOCD serves SWO once its TPIU is configured with -output :PORT, "
                          "and enabled");
    return status;
}

/* Each overflow may cost a sample, and the samples are what was asked for. */
static enum status relieve_wire(struct sampling *sampling, struct error *err)
{
    struct receiver *receiver = sampling->state;
    struct swo_events *events = &receiver->decoder.events;
    if (!receiver->setup.added_interrupts || events->ignores_exceptions ||
        events->overflows < FEWEST_OVERFLOWS ||
        events->overflows * SAMPLES_AN_OVERFLOW < events->samples)
        return STATUS_OK;
    enum status status = swo_events_break(events, err);
    events->ignores_exceptions = true;
    if (status == STATUS_OK)
        status = swo_stop_interrupts(sampling->target, err);
    if (status != STATUS_OK)
        return status;
    return sink_warn(sampling->sink, err, "swo-interrupts-dropped",
                     "interrupts came too fast for SWO, so their timeline ends after %s, and later "
                     "samples do not know their interrupt; raise the baud rate",
                     text_seconds(events->now).text);
}

static enum status take(struct sampling *sampling, uint64_t limit, struct error *err)
{
    struct receiver *receiver = sampling->state;
    (void)limit;
    if (!receiver->decoder.events.samples && capture_elapsed(sampling->capture) > PATIENCE_SECONDS)
        sampling->ended = true;
    enum status status = receive(receiver, sampling->patience, err);
    return status == STATUS_OK ? relieve_wire(sampling, err) : status;
}

static enum status finish(struct sampling *sampling, struct error *err)
{
    struct receiver *receiver = sampling->state;
    if (!receiver)
        return STATUS_OK;
    enum status status = receiver->link ? conclude(receiver, STATUS_OK, err) : STATUS_OK;
    byte_link_close(receiver->link);
    free(receiver);
    return status;
}

const struct sampler sampler_swo = {
    .name = "swo",
    .paced_by_target = true,
    .applies = applies,
    .start = start,
    .take = take,
    .finish = finish,
};
