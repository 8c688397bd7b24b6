/*
 * Turns the bytes of an SWO pin into samples and interrupts, in constant memory. The input may
 * start anywhere. SWO has no checksum: where bytes were lost, the framing is found again, and the
 * loss counts as a gap.
 */
#ifndef DECODE_SWO_SWO_H
#define DECODE_SWO_SWO_H

#include "decode/swo/events.h"

enum {
    SWO_WINDOW_SIZE = 512,  /* Bytes are judged this many at a time. */
    SWO_SEARCH_SIZE = 4096, /* Until the framing is known, this many are kept. */
};

/* Set the first group of `events`, and zero the rest. */
struct swo_decoder {
    struct swo_events events;
    uint64_t bytes;
    uint64_t damaged_places;

    bool locked;
    bool in_damage;
    struct swo_framing framing;
    struct swo_evidence evidence;
    size_t used;
    uint8_t window[SWO_SEARCH_SIZE];
    struct swo_packet packets[SWO_SEARCH_SIZE + TPIU_FRAME_SIZE];
};

/* Bytes that cannot be judged yet are held back until more come, or until swo_finish. */
enum status swo_feed(struct swo_decoder *decoder, const uint8_t *data, size_t size,
                     struct error *err);
/* Counts a loss that the receiver told of. */
enum status swo_note_loss(struct swo_decoder *decoder, struct error *err);
/* Decodes the rest and explains any losses. To find nothing is an error that names `source`. */
enum status swo_finish(struct swo_decoder *decoder, const char *source, struct error *err);

#endif
