/*
 * How the bytes on an SWO pin carry ITM packets: bare, or as one stream of TPIU frames. Nothing on
 * the wire need say which, or where a frame starts, so each reading is judged by what it yields.
 */
#ifndef DECODE_SWO_FRAMING_H
#define DECODE_SWO_FRAMING_H

#include "decode/swo/itm.h"
#include "decode/swo/tpiu.h"

#include <stdbool.h>

/* One way to read the bytes, and how far it has got. */
struct swo_framing {
    uint8_t stream; /* That of the ITM; 0 where there are no frames. */
    uint8_t skip;   /* Bytes to pass over first. */
    struct tpiu tpiu;
    struct itm itm;
};

struct swo_packet {
    uint32_t value;
    uint8_t kind; /* An enum itm_kind, never ITM_NOTHING. */
    uint8_t size;
};

/* How much some packets look like a profile. Noise makes few samples that lie near each other. */
struct swo_evidence {
    size_t samples; /* Of sleep, or of a PC that is near a recent one; and entries to handlers. */
    size_t strays;  /* PCs that are not. */
    size_t errors;
    uint32_t recent_pcs[4];
    unsigned recent_count;
};

/* Gives the number of packets, for which there must be room for `size` + TPIU_FRAME_SIZE. */
size_t swo_framing_decode(struct swo_framing *framing, const uint8_t *data, size_t size,
                          struct swo_packet *packets);
/* Counts one packet. False for an error or a stray. */
bool swo_evidence_add(struct swo_evidence *evidence, enum itm_kind kind, uint32_t value);
/* About the number of samples that can be trusted; negative for noise. */
long swo_evidence_score(const struct swo_evidence *evidence);
/* Finds the reading that scores best, set to start at `data`, and gives its score. */
long swo_framing_guess(const uint8_t *data, size_t size, struct swo_framing *best);

#endif
