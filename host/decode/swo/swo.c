#include "decode/swo/swo.h"

#include "base/buffer.h"
#include "base/text.h"
#include "image/image.h"

#include <string.h>

enum {
    /* A score that noise does not reach. */
    CONVINCING_SCORE = 6,
};

static enum status add_sample(struct swo_decoder *decoder, const struct swo_packet *packet,
                              struct error *err)
{
    if (packet->kind == ITM_PC && (packet->value == 0 || packet->value == UINT32_MAX))
        return sink_loss(decoder->sink, decoder->stamp, LOSS_INVALID_READS, 1, err);
    if (!sink_room(decoder->sink))
        return STATUS_OK;
    decoder->samples++;
    uint64_t pc = packet->value;
    struct raw_sample sample = {
        .weight = 1,
        .addresses = &pc,
        .depth = packet->kind == ITM_PC,
        .interrupt = decoder->exception,
        .activity = packet->kind == ITM_PC ? ACTIVITY_AWAKE : ACTIVITY_ASLEEP,
    };
    return sink_sample(decoder->sink, decoder->stamp, &sample, err);
}

static void pass_text_on(struct swo_decoder *decoder, const struct swo_packet *packet)
{
    uint8_t text[sizeof packet->value];
    bytes_store(text, packet->value, sizeof text, false);
    sink_log(decoder->sink, text, packet->size);
}

/* Near damage, only a sample is believed, and a PC only where the firmware has code. */
static bool survives_damage(const struct swo_decoder *decoder, const struct swo_packet *packet)
{
    return packet->kind == ITM_SLEEP || (packet->kind == ITM_PC && decoder->sink->image &&
                                         image_code_range_at(decoder->sink->image, packet->value));
}

static enum status accept(struct swo_decoder *decoder, const struct swo_packet *packet,
                          struct error *err)
{
    switch (packet->kind) {
    case ITM_PC:
    case ITM_SLEEP:
        return add_sample(decoder, packet, err);
    case ITM_OVERFLOW:
        /* The packet that told of a handler's end may be among those lost. */
        decoder->exception = 0;
        if (!sink_room(decoder->sink))
            break;
        decoder->overflows++;
        return sink_loss(decoder->sink, decoder->stamp, LOSS_GAPS, 1, err);
    case ITM_EXCEPTION:
        decoder->exception = (uint16_t)packet->value;
        break;
    case ITM_TEXT:
        pass_text_on(decoder, packet);
        break;
    default:
        break;
    }
    return STATUS_OK;
}

/* One reading of the window. Its packets are in the decoder's. */
struct reading {
    struct swo_framing framing;
    struct swo_evidence evidence;
    size_t count;
    size_t first_sound; /* The first packet that is a sample beyond doubt. */
};

static struct reading read_window(struct swo_decoder *decoder, const struct swo_framing *framing)
{
    struct reading reading = {*framing, decoder->evidence};
    reading.evidence.samples = reading.evidence.strays = reading.evidence.errors = 0;
    reading.count =
        swo_framing_decode(&reading.framing, decoder->window, decoder->used, decoder->packets);
    for (size_t i = 0; i < reading.count; i++) {
        swo_evidence_add(&reading.evidence, decoder->packets[i].kind, decoder->packets[i].value);
        if (!reading.evidence.samples)
            reading.first_sound = i + 1;
    }
    return reading;
}

/* The packets before this one are what is left of a packet whose start we missed. */
static size_t end_of_partial_start(const struct swo_decoder *decoder, const struct reading *reading)
{
    size_t end = 0;
    for (size_t i = 0; !decoder->locked && i < reading->first_sound; i++) {
        if (decoder->packets[i].kind == ITM_INVALID)
            end = i + 1;
    }
    return end;
}

/* One loss may spoil several windows in a row. */
enum status swo_note_loss(struct swo_decoder *decoder, struct error *err)
{
    bool known = decoder->in_damage;
    decoder->exception = 0;
    decoder->in_damage = true;
    decoder->damaged_places += !known;
    return sink_loss(decoder->sink, decoder->stamp, LOSS_GAPS, !known, err);
}

static enum status commit(struct swo_decoder *decoder, const struct reading *reading, bool reframed,
                          struct error *err)
{
    size_t start = end_of_partial_start(decoder, reading);
    bool damaged = reframed;
    for (size_t i = start; i < reading->count; i++)
        damaged |= decoder->packets[i].kind == ITM_INVALID;
    enum status status = damaged ? swo_note_loss(decoder, err) : STATUS_OK;
    decoder->in_damage = damaged;
    decoder->locked = true;
    decoder->framing = reading->framing;
    decoder->evidence = reading->evidence;
    decoder->used = 0;

    for (size_t i = 0; status == STATUS_OK && i < reading->count; i++) {
        if ((!damaged && i >= start) || survives_damage(decoder, &decoder->packets[i]))
            status = accept(decoder, &decoder->packets[i], err);
    }
    return status;
}

static enum status search(struct swo_decoder *decoder, bool last, struct error *err)
{
    struct swo_framing framing;
    long score = swo_framing_guess(decoder->window, decoder->used, &framing);
    /* Read bare, noise is full of errors. Read as frames, some stream of it may hold a stray PC. */
    long needed = framing.stream ? CONVINCING_SCORE / 2 : 1;
    if (score >= (last ? needed : CONVINCING_SCORE)) {
        struct reading reading = read_window(decoder, &framing);
        return commit(decoder, &reading, false, err);
    }
    if (decoder->used == SWO_SEARCH_SIZE) {
        decoder->used -= SWO_SEARCH_SIZE - SWO_WINDOW_SIZE;
        memmove(decoder->window, decoder->window + SWO_SEARCH_SIZE - SWO_WINDOW_SIZE,
                decoder->used);
    }
    return STATUS_OK;
}

/* A window with errors, or with no sample, may mean that a lost byte has shifted the frames. */
static enum status follow(struct swo_decoder *decoder, bool last, struct error *err)
{
    struct reading reading = read_window(decoder, &decoder->framing);
    if (reading.evidence.samples && !reading.evidence.errors)
        return commit(decoder, &reading, false, err);
    if (decoder->used < SWO_WINDOW_SIZE && !last)
        return STATUS_OK;
    struct swo_framing rival;
    long to_beat = swo_evidence_score(&reading.evidence);
    bool reframed = swo_framing_guess(decoder->window, decoder->used, &rival) >=
                    CONVINCING_SCORE + (to_beat > 0 ? to_beat : 0);
    if (reframed)
        reading = read_window(decoder, &rival);
    return commit(decoder, &reading, reframed, err);
}

static enum status judge(struct swo_decoder *decoder, bool last, struct error *err)
{
    return decoder->locked ? follow(decoder, last, err) : search(decoder, last, err);
}

enum status swo_feed(struct swo_decoder *decoder, const uint8_t *data, size_t size,
                     struct error *err)
{
    enum status status = STATUS_OK;
    decoder->bytes += size;
    while (status == STATUS_OK && size) {
        size_t room = (decoder->locked ? SWO_WINDOW_SIZE : SWO_SEARCH_SIZE) - decoder->used;
        size_t part = size < room ? size : room;
        memcpy(decoder->window + decoder->used, data, part);
        decoder->used += part;
        data += part;
        size -= part;
        status = judge(decoder, false, err);
    }
    return status;
}

static enum status explain_losses(struct swo_decoder *decoder, struct error *err)
{
    enum status status = STATUS_OK;
    if (decoder->overflows)
        status = sink_warn(
            decoder->sink, err, "swo-overflow",
            "the chip's trace buffer overflowed %s times, each losing an unknown number "
            "of samples, so sleep reads too high and code that sends other trace too low; "
            "raise the SWO baud rate, sample less often, or trace less",
            text_count(decoder->overflows).text);
    if (status == STATUS_OK && decoder->damaged_places)
        status = sink_warn(decoder->sink, err, "swo-damaged",
                           "SWO bytes were lost or garbled in %s places, and samples with them; "
                           "check the baud rate against the core's clock, or lower it",
                           text_count(decoder->damaged_places).text);
    if (status == STATUS_OK && decoder->sink->lost[LOSS_INVALID_READS])
        status = sink_warn(decoder->sink, err, "invalid-reads",
                           "%s samples held no address, and are left out; the core was in code "
                           "that may not be traced, such as the secure side",
                           text_count(decoder->sink->lost[LOSS_INVALID_READS]).text);
    return status;
}

enum status swo_finish(struct swo_decoder *decoder, const char *source, struct error *err)
{
    enum status status = decoder->used ? judge(decoder, true, err) : STATUS_OK;
    if (status != STATUS_OK)
        return status;
    if (decoder->samples)
        return explain_losses(decoder, err);
    if (!decoder->bytes)
        return error_set(
            err,
            "no SWO bytes came from %s; check that the trace pin is enabled and wired, "
            "and that PC sampling is on",
            source);
    return error_set(err,
                     "the %s bytes from %s hold no SWO PC samples; check the baud rate against the "
                     "core's clock, and that PC sampling is on in DWT_CTRL",
                     text_count(decoder->bytes).text, source);
}
