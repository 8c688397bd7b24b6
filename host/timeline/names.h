/* What to call the things of a timeline. */
#ifndef TIMELINE_NAMES_H
#define TIMELINE_NAMES_H

#include "base/buffer.h"
#include "timeline/intervals.h"

/* Set `profile`, and zero the rest. A name lives as long as this and the profile. */
struct timeline_names {
    const struct profile *profile;
    VECTOR(const char *) tasks;
    struct map interrupts;
    struct strings strings;
};

void timeline_names_free(struct timeline_names *names);

/* Those that take `names` give null when memory runs out. */

/* "worker", and "worker #2" for a second of that name. Task 0 is "[no task]". */
const char *timeline_task_name(struct timeline_names *names, uint32_t task);
/* "IRQ 28", or "IRQ 28 on core 1". */
const char *timeline_interrupt_name(struct timeline_names *names, uint32_t interrupt, uint8_t core);
/* Of its handler, or null. */
const char *timeline_handler_name(const struct profile *profile, uint32_t interrupt, uint8_t core);
const char *timeline_label_name(const struct profile *profile, uint32_t label);
/* Of whatever its `id` stands for. */
const char *timeline_interval_name(struct timeline_names *names, const struct interval *interval);
/* Appends "mutex flash_lock", "a queue" or "a delay". */
void timeline_describe_block(struct buffer *out, const struct profile *profile,
                             struct blocking block);

#endif
