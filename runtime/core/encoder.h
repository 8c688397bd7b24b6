/* Turns the ring's records and the tables into frames. It has one caller at a time. */
#ifndef FWPROF_ENCODER_H
#define FWPROF_ENCODER_H

#include "sampler.h"

#ifdef FWPROF_SEVERAL_CORES
#define FWPROF_LEAST_ROOM 17u /* A header has one more word. */
#define FWPROF_CORE_NUMBER(config) ((uint32_t)fwprof_core_id())
#define FWPROF_SIGN(check) fwprof_wire_sign(check, fwprof_core_id())
#else
#define FWPROF_LEAST_ROOM 16u
#define FWPROF_CORE_NUMBER(config) ((uint32_t)(config)->core)
#define FWPROF_SIGN(check) (check)
#endif
#define FWPROF_FRAMES_PER_HEADER 16u
/* In an ELF note, after its three sizes and the name "GNU". */
#define FWPROF_BUILD_ID_WORD 4

enum fwprof_flush_step {
    FWPROF_NOT_FLUSHING,
    FWPROF_FLUSHING_RECORDS,
    FWPROF_FLUSHED_RECORDS,
    FWPROF_FLUSHING_TABLES,
};

/*
 * Writes the next frame and gives its words, or 0 if nothing is worth sending. Records are worth
 * it from `least` words up, or in a flush. `room` is at least FWPROF_LEAST_ROOM words. A frame of
 * records may take `record_room` instead, and may overlap those records from three words below.
 */
size_t fwprof_encode(uint32_t *frame, size_t room, size_t record_room, uint32_t least);

/* For the sampler's `encode_tables`. */
size_t fwprof_encode_tables(uint32_t *payload, size_t room);

/* For wires with a cost per frame: the sampler's `worthwhile` words, or what `room` holds. */
FWPROF_INLINE uint32_t fwprof_worthwhile_words(size_t room)
{
    room -= FWPROF_FRAME_OVERHEAD_WORDS;
    return room < fwprof_sampler.worthwhile ? (uint32_t)room : fwprof_sampler.worthwhile;
}

#endif
