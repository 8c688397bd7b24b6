/* The checksummed records of a capture file; docs/internals/capture-file.md specifies them. */
#ifndef PROFILE_FILE_RECORD_H
#define PROFILE_FILE_RECORD_H

#include "base/cursor.h"
#include "os/file.h"
#include "profile/profile.h"

#define FILE_SIGNATURE "\211FWPROF\n"

enum {
    FILE_SIGNATURE_SIZE = 8,
    FILE_VERSION = 1,
    RECORD_DELAYS_PER_SECOND = 1000 * 1000 * 1000,
    RECORD_MAX_PAYLOAD = 16 * 1024 * 1024,
};

enum record_kind {
    RECORD_METADATA = 1,
    RECORD_FILES = 2,
    RECORD_FUNCTIONS = 3,
    RECORD_PLACES = 4,
    RECORD_FRAMES = 5,
    RECORD_TASKS = 6,
    RECORD_SAMPLES = 7,
    RECORD_CALLS = 8,
    RECORD_WARNINGS = 9,
    RECORD_END = 10,
    RECORD_TASK_DETAILS = 11,
    RECORD_HANDLERS = 12,
    RECORD_DELAYS = 13,
    RECORD_LABELS = 14,
    RECORD_TIMED_SAMPLES = 15,
    RECORD_TRACE = 16,
    RECORD_BUILD = 24,
    RECORD_FUNCTION_TRAITS = 25,
    RECORD_PLACE_TRAITS = 26,
    RECORD_STACK_FILL = 27,
};

/* The flags of RECORD_TASK_DETAILS. */
enum {
    DETAILS_IDLE = 1,
    DETAILS_HAS_PRIORITY = 2,
    DETAILS_LOWER_IS_URGENT = 4,
};

void record_append(struct buffer *out, enum record_kind kind, const struct buffer *payload);
/* A length, then that many bytes. A null text is written as an empty one. */
void record_put_text(struct buffer *payload, const char *text);
/* The profile's copy of the next text; "" if the cursor fails, and null without memory. */
const char *record_take_text(struct cursor *payload, struct profile *profile);

/* Finds the whole records of a file, stepping over damage. Set `input`, and zero the rest. */
struct record_reader {
    struct input *input;
    bool recognised;  /* It has the signature, or at least one record. */
    uint64_t damaged; /* Stretches that held no whole record. */
    bool cut;         /* The file ended inside a record. */

    uint64_t offset; /* In the input, of the record that was given last. */

    struct buffer window;
    uint64_t window_offset;
    size_t used;
    bool started;
    bool searching;
};

/* The payload is valid until the next call. Gives STATUS_END, with no message, after the last. */
enum status record_next(struct record_reader *reader, unsigned *kind, struct cursor *payload,
                        struct error *err);
void record_reader_free(struct record_reader *reader);

/* The payload of RECORD_METADATA. `now` stamps the flush, in seconds since 1970. */
void metadata_encode(struct buffer *payload, const struct capture_metadata *meta, double now);
/* Sets the cursor's `failed`, and changes nothing, where a value makes no sense. */
enum status metadata_decode(struct cursor *payload, struct profile *profile, struct error *err);

#endif
