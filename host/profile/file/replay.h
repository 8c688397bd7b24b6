/* Reads a loaded capture's timed samples and trace events again, in constant memory. */
#ifndef PROFILE_FILE_REPLAY_H
#define PROFILE_FILE_REPLAY_H

#include "profile/profile.h"

enum replay_content {
    REPLAY_SAMPLES = 1,
    REPLAY_TRACE = 2,
};

/* What the whole capture has that is timed. All zeros where it has nothing. */
struct timed_contents {
    uint64_t weight; /* Of the samples that have a time. */
    uint32_t kinds;  /* A bit for each `enum trace_kind` that occurs. */
    unsigned cores;  /* The highest core's number, plus 1. */
    double first;    /* The times of the first and last sample or event. */
    double last;
    double end; /* Of the capture: just after `last`, or its duration if that is more. */
};

struct timed_contents replay_contents(const struct profile *profile);
/* How far a core's trace events tell what it did: a stream's cores end at different times. */
double replay_trace_end(const struct profile *profile, uint8_t core);
/* The seconds to which its samples know their times. */
double replay_resolution(const struct profile *profile);
/* Whether profile_keep_time has cut it. */
bool profile_is_cut(const struct profile *profile);
/* The part of the capture that the profile stands for: `profile->range`, but never infinite. */
struct time_range replay_extent(const struct profile *profile);
/* STATUS_OK if the profile can be replayed; else the error says why not, and what to do. */
enum status replay_check(const struct profile *profile, struct error *err);
/*
 * Gives the consumer what lies in the range, of all cores, in the order of time. Stacks, tasks and
 * labels have the profile's numbers. Of the filters, only the core's applies. Where a record is
 * damaged, a gap stands in. The consumer may end it early, and well, with STATUS_END.
 */
enum status replay(const struct profile *profile, struct time_range range, unsigned content,
                   struct event_consumer consumer, struct error *err);
/* Leaves the profile only the samples of that range, as the filters in filter.h do. Calls go. */
enum status profile_keep_time(struct profile *profile, struct time_range range, struct error *err);

#endif
