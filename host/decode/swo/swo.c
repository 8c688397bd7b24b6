#include "decode/swo/swo.h"

#include "base/text.h"
#include "image/image.h"

#include <string.h>

enum {
    /* A score that noise does not reach. */
    CONVINCING_SCORE = 6,
};

/* Near damage, only a sample is believed, and a PC only where the firmware has code. */
static bool survives_damage(const struct swo_decoder *decoder, const struct swo_packet *packet)
{
    return packet->kind == ITM_SLEEP ||
           (packet->kind == ITM_PC && decoder->events.sink->image &&
            image_code_range_at(decoder->events.sink->image, packet->value));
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
    decoder->in_damage = true;
    decoder->damaged_places += !known;
    enum status status = swo_events_break(&decoder->events, err);
    return status == STATUS_OK ? sink_loss(decoder->events.sink, swo_events_stamp(&decoder->events),
                                           LOSS_GAPS, !known, err)
                               : status;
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

    if (!damaged)
        swo_events_preview(&decoder->events, decoder->packets + start, reading->count - start);
    for (size_t i = 0; status == STATUS_OK && i < reading->count; i++) {
        const struct swo_packet *packet = &decoder->packets[i];
        if (!damaged && i >= start)
            status = swo_events_take(&decoder->events, packet, err);
        else if (survives_damage(decoder, packet))
            status = swo_events_take_stray(&decoder->events, packet, err);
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
    if (decoder->events.overflows)
        status = sink_warn(
            decoder->events.sink, err, "swo-overflow",
            "the chip's trace buffer overflowed %s times, each losing an unknown number "
            "of samples, so sleep reads too high and code that sends other trace too low; "
            "raise the SWO baud rate, sample less often, or trace less (--no-times leaves "
            "interrupts out)",
            text_count(decoder->events.overflows).text);
    if (status == STATUS_OK && decoder->damaged_places)
        status = sink_warn(decoder->events.sink, err, "swo-damaged",
                           "SWO bytes were lost or garbled in %s places, and samples with them; "
                           "check the baud rate against the core's clock, or lower it",
                           text_count(decoder->damaged_places).text);
    if (status == STATUS_OK && decoder->events.sink->lost[LOSS_INVALID_READS])
        status = sink_warn(decoder->events.sink, err, "invalid-reads",
                           "%s samples held no address, and are left out; the core was in code "
                           "that may not be traced, such as the secure side",
                           text_count(decoder->events.sink->lost[LOSS_INVALID_READS]).text);
    return status;
}

enum status swo_finish(struct swo_decoder *decoder, const char *source, struct error *err)
{
    enum status status = decoder->used ? judge(decoder, true, err) : STATUS_OK;
    if (status == STATUS_OK)
        status = swo_events_finish(&decoder->events, err);
    if (status != STATUS_OK)
        return status;
    if (decoder->events.samples || decoder->events.sink->trace_events)
        return explain_losses(decoder, err);
    if (decoder->events.has_exceptions)
        return error_set(err,
                         "%s has interrupts but no PC samples; their timeline needs timestamps "
                         "(TSENA in ITM_TCR), and the core's clock from --cpu-hz",
                         source);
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
