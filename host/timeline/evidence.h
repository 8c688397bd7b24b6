/* What went on around one interval's task or interrupt, in one stretch of time. */
#ifndef TIMELINE_EVIDENCE_H
#define TIMELINE_EVIDENCE_H

#include "profile/diagnosis/masking.h"
#include "timeline/names.h"
#include "timeline/tally.h"

/* Times are in seconds. Each tally is sorted. */
struct evidence {
    double own; /* That its own task or handler ran. */
    double ready;
    double blocked;
    uint64_t blocks;
    struct interval longest_block; /* With `blocks`. */
    struct tally others;           /* Tasks and interrupts that ran on its core. */
    struct tally preemptors; /* Tasks that ran while the holder of that block's mutex was ready. */
    struct tally spans;      /* Of other tasks and interrupts, as "'erase' in logger". */
    struct tally stacks;     /* The samples' weights, as "logger: save > erase". */
    bool stacks_are_times;   /* They come from traced functions instead. */
    struct masker masker;    /* Of the sample that was held up longest; else all zeros. */
};

/* Free it after a failure too. */
enum status story_evidence_gather(struct evidence *evidence, struct timeline_names *names,
                                  const struct interval *subject, struct time_range range,
                                  struct error *err);
void story_evidence_free(struct evidence *evidence);

#endif
