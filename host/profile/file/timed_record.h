/*
 * The records of timed samples and of trace events. A track is the records of one kind and one
 * core; its entries are in the order of their times. See docs/internals/capture-file.md.
 */
#ifndef PROFILE_FILE_TIMED_RECORD_H
#define PROFILE_FILE_TIMED_RECORD_H

#include "profile/file/record.h"

enum {
    TICKS_PER_SECOND = 1000 * 1000 * 1000,
    TRACK_COUNT = 2 * (UINT8_MAX + 1),

    /* An entry starts with a byte that holds its kind, and above that, how many fields it has. */
    ENTRY_KIND_BITS = 5,
    ENTRY_MAX_FIELDS = 7,
    MAX_FOLLOWERS = 127,
    ENTRY_MAX_SIZE = 1 + 10 * (1 + ENTRY_MAX_FIELDS),
};

/* An entry's fields, the rarest last, because zeros at the end are left out. */
enum {
    FIELD_STACK,
    FIELD_TASK,
    FIELD_MORE_WEIGHT,
    FIELD_FLAGS,
    FIELD_INTERRUPT,
    FIELD_DELAY,
    FIELD_FOLLOWERS, /* Samples like it at the next frames: the instructions of a block. */
    SAMPLE_FIELDS,
};

enum {
    FIELD_ID,
    FIELD_VALUE,
    FIELD_REASON,
    FIELD_OBJECT,
    FIELD_HOLDER,
    TRACE_FIELDS,
};

struct timed_header {
    uint64_t core;
    uint64_t sequence; /* In its track, from 0. */
    uint64_t first;    /* The times of its first and last entries, in ticks. */
    uint64_t last;
    uint64_t amount; /* The samples' weight, or the trace events other than gaps. */
    uint64_t kinds;  /* A bit for each kind of entry that it has. */
};

static inline size_t track_number(enum record_kind kind, uint8_t core)
{
    return 2 * (size_t)core + (kind == RECORD_TIMED_SAMPLES);
}

/* Collects timed events into records. All zeros is an empty one. */
struct timed_encoder {
    struct open_track *tracks[TRACK_COUNT];
    struct buffer payload;
    bool used;
};

/* Appends any record that the event fills. A failure shows in `out`. */
void timed_encoder_add(struct timed_encoder *encoder, const struct event *event,
                       struct buffer *out);
/* Appends the records that are not yet full. */
void timed_encoder_flush(struct timed_encoder *encoder, struct buffer *out);
void timed_encoder_free(struct timed_encoder *encoder);

/* Sets the cursor's `failed` where the header makes no sense. */
struct timed_header timed_header_take(struct cursor *payload);
/* Adds the entry's distance to `time`, fills all the fields, and gives its kind. */
unsigned timed_entry_take(struct cursor *payload, uint64_t *time,
                          uint64_t fields[ENTRY_MAX_FIELDS]);

#endif
