/* Turns the records in the stream's frames into events. */
#ifndef DECODE_STREAM_RECORDS_H
#define DECODE_STREAM_RECORDS_H

#include "decode/stream/cost.h"
#include "decode/stream/frames/framing.h"
#include "decode/stream/stacks.h"
#include "decode/stream/stream.h"
#include "decode/stream/tasks.h"
#include "decode/stream/timing.h"

enum {
    STREAM_TALLY_BITS = 15,
};

struct stream_tally {
    struct known_pc known;
    uint32_t weight;
};

/* Zero it, then call stream_records_open. */
struct stream_records {
    struct sink *sink;
    double duration;
    struct stream_stacks stacks;
    struct stream_tasks tasks;
    struct stream_cost cost;
    struct stream_timing timing;

    /* From the last header. */
    unsigned version;
    uint64_t runtime; /* Its address. */
    double clock_hz;
    uint8_t core;
    bool has_stacks;
    double scale; /* The sink's rate over this run's. */

    uint64_t skip;           /* Words that were recorded long before the host joined. */
    uint32_t begun;          /* Samples, counted as the target counts those that it sends. */
    uint64_t broken;         /* Samples that began, and did not end. */
    uint64_t broken_skipped; /* The skipped samples that those stood for. */
    uint64_t kept;
    uint64_t extra_squares; /* The sum of weight * (weight - 1), from downsampling. */
    bool mismatch;

    uint32_t weight; /* Of a sample, by the downsampling in force. */
    /* Of the next sample: the periods that it stands for, or 0 if it was on time; and its delay. */
    uint32_t late_count;
    uint32_t late_ticks;
    double remainder;
    VECTOR(uint32_t) partial; /* A record that the last frame cut. */

    /* A few milliseconds of plain samples are summed by address, which is cheaper than events. */
    struct stream_tally tallies[1 << STREAM_TALLY_BITS];
    uint16_t used_tallies[1 << STREAM_TALLY_BITS];
    size_t used_count;
    uint64_t tallied; /* Their weight. */
};

void stream_records_open(struct stream_records *records, struct sink *sink, double duration);
void stream_records_close(struct stream_records *records);
/* Takes a header's first word, the runtime's address, and the timer's ticks in a second. */
void stream_records_begin_run(struct stream_records *records, uint32_t format, uint64_t runtime,
                              double clock_hz);
/* How far the stream has come. */
struct event_stamp stream_records_stamp(const struct stream_records *records);
enum status stream_records_read(struct stream_records *records, const struct frame *frame,
                                struct error *err);
/* Reads records that lie in no frames. One that the end cuts is left out. */
enum status stream_records_read_all(struct stream_records *records, const uint32_t *words,
                                    size_t count, struct error *err);
/* Gives `timing` the time of the first of those records' samples that can be used, if any. */
void stream_records_find_first_time(struct stream_records *records, const uint32_t *words,
                                    size_t count);
/* Warns of stacks that were cut short, and of a clock that is wrong. */
enum status stream_records_warn(const struct stream_records *records, struct error *err);
/* Sends the rest: reading leaves some samples waiting. */
enum status stream_records_settle(struct stream_records *records, struct error *err);
/* Frames were lost: forgets the record that the last one cut. */
void stream_records_break(struct stream_records *records);
/* The target has started anew, and its task numbers with it. */
void stream_records_restart(struct stream_records *records);
/* Turns a failed check of identity into a full error, or with `force` into a warning. */
enum status stream_records_mismatch(struct stream_records *records, struct error *err);

#endif
