/* What a kernel tells of a task, beside its name. */
#ifndef EVENT_TASK_DETAILS_H
#define EVENT_TASK_DETAILS_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is a task of which nothing is known. */
struct task_details {
    bool is_idle;
    bool has_priority;
    int32_t priority; /* The kernel's own number, whichever way it counts. */
    /* Each is 0 where unknown. The top is exclusive. */
    uint64_t stack_bottom;
    uint64_t stack_top;
};

#endif
