#include "decode/swo/framing.h"

#include "base/vector.h"

#include <limits.h>

enum {
    LONGEST_PAYLOAD = 4,
    NEAR_SHIFT = 20, /* PCs in one megabyte are near each other. */
};

static size_t decode_byte(struct itm *itm, uint8_t byte, struct swo_packet *packet)
{
    enum itm_kind kind = itm_push(itm, byte);
    *packet = (struct swo_packet){itm->value, (uint8_t)kind, itm->size};
    return kind != ITM_NOTHING;
}

size_t swo_framing_decode(struct swo_framing *framing, const uint8_t *data, size_t size,
                          struct swo_packet *packets)
{
    for (; framing->skip && size; framing->skip--, size--)
        data++;
    size_t count = 0;
    for (size_t i = 0; i < size && !framing->stream; i++)
        count += decode_byte(&framing->itm, data[i], &packets[count]);
    for (size_t i = 0; i < size && framing->stream; i++) {
        struct tpiu_byte bytes[TPIU_FRAME_SIZE];
        size_t unpacked = tpiu_push(&framing->tpiu, data[i], bytes);
        for (size_t j = 0; j < unpacked; j++) {
            if (bytes[j].stream == framing->stream)
                count += decode_byte(&framing->itm, bytes[j].value, &packets[count]);
        }
    }
    return count;
}

static bool is_near_recent(struct swo_evidence *evidence, uint32_t pc)
{
    const size_t kept = ARRAY_COUNT(evidence->recent_pcs);
    for (size_t i = 0; i < evidence->recent_count && i < kept; i++) {
        if (evidence->recent_pcs[i] >> NEAR_SHIFT == pc >> NEAR_SHIFT)
            return true;
    }
    evidence->recent_pcs[evidence->recent_count++ % kept] = pc;
    return false;
}

bool swo_evidence_add(struct swo_evidence *evidence, enum itm_kind kind, uint32_t value)
{
    if (kind == ITM_INVALID) {
        evidence->errors++;
        return false;
    }
    if (kind == ITM_PC && !is_near_recent(evidence, value)) {
        evidence->strays++;
        return false;
    }
    evidence->samples += kind == ITM_PC || kind == ITM_SLEEP || kind == ITM_ENTERED;
    return true;
}

long swo_evidence_score(const struct swo_evidence *evidence)
{
    /* The first PC in each memory is a stray, and in a very short capture is all there is. */
    size_t excused = evidence->errors || evidence->strays > ARRAY_COUNT(evidence->recent_pcs)
                         ? 0
                         : evidence->strays;
    return (long)(evidence->samples + excused) - (long)evidence->errors;
}

struct guess {
    struct swo_framing *best;
    long score;
};

/* Of equal readings the first wins: bare before framed, and the fewest bytes skipped. */
static void consider(struct guess *guess, const struct swo_evidence *evidence, unsigned stream,
                     unsigned skip)
{
    if (swo_evidence_score(evidence) > guess->score) {
        guess->score = swo_evidence_score(evidence);
        *guess->best = (struct swo_framing){(uint8_t)stream, (uint8_t)skip};
    }
}

struct trial {
    struct itm itm;
    struct swo_evidence evidence;
};

static void try_byte(struct trial *trial, uint8_t byte)
{
    enum itm_kind kind = itm_push(&trial->itm, byte);
    if (kind != ITM_NOTHING)
        swo_evidence_add(&trial->evidence, kind, trial->itm.value);
}

static void try_bare(struct guess *guess, const uint8_t *data, size_t size, unsigned skip)
{
    struct trial trial = {0};
    for (size_t i = skip; i < size; i++)
        try_byte(&trial, data[i]);
    consider(guess, &trial.evidence, 0, skip);
}

static void try_framed(struct guess *guess, const uint8_t *data, size_t size, unsigned skip)
{
    struct trial trials[TPIU_STREAM_COUNT] = {0};
    struct tpiu tpiu = {0};
    for (size_t i = skip; i < size; i++) {
        struct tpiu_byte bytes[TPIU_FRAME_SIZE];
        size_t unpacked = tpiu_push(&tpiu, data[i], bytes);
        for (size_t j = 0; j < unpacked; j++)
            try_byte(&trials[bytes[j].stream], bytes[j].value);
    }
    for (unsigned stream = 1; stream <= TPIU_LAST_STREAM; stream++)
        consider(guess, &trials[stream].evidence, stream, skip);
}

long swo_framing_guess(const uint8_t *data, size_t size, struct swo_framing *best)
{
    struct guess guess = {best, LONG_MIN};
    for (unsigned skip = 0; skip <= LONGEST_PAYLOAD; skip++)
        try_bare(&guess, data, size, skip);
    for (unsigned skip = 0; skip < TPIU_FRAME_SIZE; skip++)
        try_framed(&guess, data, size, skip);
    return guess.score;
}
