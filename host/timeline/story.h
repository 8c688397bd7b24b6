/* Why one case was slow or late, in a few sentences. */
#ifndef TIMELINE_STORY_H
#define TIMELINE_STORY_H

#include "timeline/latency.h"

enum story_subject {
    STORY_LONGEST, /* The row's worst case. */
    STORY_LATEST,  /* Why it began late, after its longest period. */
};

struct story {
    struct time_range range; /* The stretch that it explains. */
    /* Lines that each end in a zero byte; the first is the heading. They hold users' text. */
    struct buffer lines;
};

/* Whether the row has such a case. Only a periodic one can be late, and only by a tenth or
 * more. */
bool story_exists(const struct latency_row *row, enum story_subject subject);
/* It replays the capture up to the case, twice. Free `lines` after a failure too. */
enum status story_tell(struct story *story, struct latencies *latencies,
                       const struct latency_row *row, enum story_subject subject,
                       struct error *err);

#endif
