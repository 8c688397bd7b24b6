/* What a kernel tells of a task, beside its name. */
#ifndef EVENT_TASK_DETAILS_H
#define EVENT_TASK_DETAILS_H

#include "base/vector.h"

#include <stdint.h>

/* All zeros is a task of which nothing is known. */
struct task_details {
    bool is_idle;
    bool has_priority;
    int32_t priority; /* The kernel's own number, whichever way it counts. */
    bool
        lower_is_urgent; /* A lower number preempts a higher one. Known only beside trace events. */
    /* Each is 0 where unknown. The top is exclusive. */
    uint64_t stack_bottom;
    uint64_t stack_top;
    /* The bytes at the bottom that still held the kernel's fill pattern when the capture ended. */
    bool has_stack_unused;
    uint32_t stack_unused;
};

/* A vector, by task number. It may end before the last task. */
struct task_details_list {
    struct task_details *items;
    size_t count;
    size_t capacity;
};

static inline struct task_details task_details_of(const struct task_details_list *list,
                                                  uint32_t task)
{
    return task < list->count ? list->items[task] : (struct task_details){0};
}

static inline bool task_details_are_known(struct task_details details)
{
    return details.is_idle || details.has_priority || details.stack_bottom || details.stack_top;
}

/* False when memory runs out. */
static inline bool task_details_set(struct task_details_list *list, uint32_t task,
                                    struct task_details details)
{
    if (task >= list->count && !vector_resize(list, (size_t)task + 1))
        return false;
    list->items[task] = details;
    return true;
}

#endif
