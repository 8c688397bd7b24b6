#include "capture/samplers/swo.h"

#include "capture/samplers/swo_setup.h"
#include "decode/swo/swo.h"
#include "link/cortex_m.h"
#include "os/clock.h"

#define READ_SECONDS 0.05
/* Once we have set the DWT up, this long without a sample means that none will come. */
#define PATIENCE_SECONDS 5.0

enum {
    READ_SIZE = 16 * 1024
};

struct receiver {
    struct capture *capture;
    struct byte_link *link;
    bool overran; /* The probe lost bytes. */
    double measured_from;
    uint64_t total_before;
    struct swo_decoder decoder;
};

static void log_text(void *capture, const uint8_t *data, size_t size)
{
    capture_log(capture, data, size);
}

static struct receiver *receiver_create(struct capture *capture)
{
    struct receiver *receiver = calloc(1, sizeof *receiver);
    if (!receiver)
        return NULL;
    receiver->capture = capture;
    receiver->decoder.profile = capture->profile;
    receiver->decoder.image = capture->image;
    receiver->decoder.log = log_text;
    receiver->decoder.log_context = capture;
    return receiver;
}

/* The time before the first sample is not the target's: it may not have been sending yet. */
static void measure(struct receiver *receiver, bool restart)
{
    struct profile *profile = receiver->capture->profile;
    double now = clock_now();
    if (restart) {
        receiver->measured_from = now;
        receiver->total_before = profile->total;
    } else if (profile->total > receiver->total_before && now > receiver->measured_from) {
        profile->meta.rate =
            (double)(profile->total - receiver->total_before) / (now - receiver->measured_from);
    }
}

static enum status receive(struct receiver *receiver, struct error *err)
{
    struct swo_decoder *decoder = &receiver->decoder;
    uint8_t data[READ_SIZE];
    size_t got;
    enum status status = byte_link_read(receiver->link, data, sizeof data, &got, READ_SECONDS, err);
    if (status == STATUS_TIMEOUT)
        return STATUS_OK;
    if (status != STATUS_OK) {
        error_prefix(err, "the SWO link was cut");
        return STATUS_FAILED;
    }
    if (receiver->overran)
        swo_note_loss(decoder);
    receiver->overran = false;

    /* A live view empties the profile when it starts afresh. */
    bool restart = decoder->profile->total == 0;
    decoder->limit = capture_samples_left(receiver->capture);
    status = swo_feed(decoder, data, got, err);
    if (restart || decoder->limit || decoder->profile->meta.rate == 0)
        measure(receiver, restart);
    return status;
}

/* Keeps `status` and `err` where the capture had failed already. */
static enum status conclude(struct receiver *receiver, enum status status, struct error *err)
{
    struct error later;
    receiver->decoder.limit = capture_samples_left(receiver->capture);
    enum status finished =
        swo_finish(&receiver->decoder, receiver->link->name, status == STATUS_OK ? err : &later);
    return status == STATUS_OK ? finished : status;
}

enum status swo_capture(struct capture *capture, struct byte_link *link, struct error *err)
{
    struct receiver *receiver = receiver_create(capture);
    if (!receiver)
        return error_no_memory(err);
    receiver->link = link;
    enum status status = capture_begin(capture, "swo", link->name, err);
    for (bool told = false; status == STATUS_OK && capture_continues(capture);) {
        status = receive(receiver, err);
        if (!told && !receiver->decoder.samples && capture_elapsed(capture) > PATIENCE_SECONDS) {
            capture_notice(capture, "still waiting for SWO PC samples from %s", link->name);
            told = true;
        }
        if (status == STATUS_OK)
            status = capture_poll(capture, err);
    }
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
    receiver->decoder.core = (uint8_t)link->settings.core;
    enum status status = settings->swo
                             ? byte_link_open(settings->swo, settings->baud, &receiver->link, err)
                             : link->operations->open_swo(link, settings->baud, &receiver->overran,
                                                          &receiver->link, err);
    bool from_server = settings->swo && channel_is_address(settings->swo);
    if (status == STATUS_OK) {
        unsigned baud = receiver->link->baud ? receiver->link->baud : settings->baud;
        return swo_set_up(sampling, from_server ? 0 : baud, err);
    }
    if (from_server)
        error_append(err, "; OpenOCD serves SWO once its TPIU is configured with -output :PORT, "
                          "and enabled");
    return status;
}

static enum status take(struct sampling *sampling, uint64_t limit, struct error *err)
{
    struct receiver *receiver = sampling->state;
    (void)limit;
    if (!receiver->decoder.samples && capture_elapsed(sampling->capture) > PATIENCE_SECONDS)
        sampling->capture->stop = true;
    return receive(receiver, err);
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
