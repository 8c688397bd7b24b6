/* Where a capture file's timed records are. The reader notes it, and a replay follows it. */
#ifndef PROFILE_FILE_TIMED_INDEX_H
#define PROFILE_FILE_TIMED_INDEX_H

#include "profile/file/timed_record.h"

struct track_position {
    uint64_t offset; /* Of a record. */
    uint64_t time;   /* Of its first entry. */
};

struct track_index {
    enum record_kind kind;
    uint8_t core;
    uint64_t records;
    uint64_t last_offset;
    uint64_t first_time;
    uint64_t last_time;
    uint64_t amount;
    uint64_t kinds;
    /* Of every `stride`th record. The stride doubles, so that the index has a bounded size. */
    VECTOR(struct track_position) positions;
    uint64_t stride;
};

struct timed_index {
    struct input input; /* Open, unless `is_lost`. */
    bool is_lost;       /* It was a pipe, which cannot be read again. */
    double seconds;     /* The capture's duration, before any filter. */
    struct map numbers; /* From a record kind and the file's number, to the profile's. */
    VECTOR(struct track_index) tracks;
};

/* Notes a record, and makes the index with the first. False when memory runs out. */
bool timed_index_add(struct timed_index **index, enum record_kind kind,
                     const struct timed_header *header, uint64_t offset);
/* Where to start reading so as to miss nothing from `time` on. */
uint64_t track_offset_before(const struct track_index *track, uint64_t time);
void timed_index_free(struct timed_index *index);

#endif
