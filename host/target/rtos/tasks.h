/* Which task a stopped core is running, from its kernel's own data or the runtime's task hook. */
#ifndef TARGET_RTOS_TASKS_H
#define TARGET_RTOS_TASKS_H

#include "event/sink.h"
#include "unwind/unwind.h"

struct tasks;

struct running_task {
    uint32_t number; /* In the sink; 0 for none. */
    /* Its stack, with the top exclusive; each is 0 where unknown. SP is elsewhere in a handler. */
    uint64_t stack_bottom;
    uint64_t stack_top;
};

/*
 * `*tasks` is null where the firmware has no tasks that can be read; if it has an RTOS even so,
 * the sink gets a warning that says why. The sink must outlive it.
 */
enum status tasks_open(struct sink *sink, unsigned core, struct tasks **tasks, struct error *err);
void tasks_close(struct tasks *tasks);

/*
 * Makes two or three small reads, and adds the task to the sink if it is new, as it is when
 * another task has taken over a control block. What cannot be read counts as no task. `tasks` may
 * be null. Fails only for want of memory.
 */
enum status tasks_read(struct tasks *tasks, const struct memory_reader *memory,
                       struct running_task *task, struct error *err);

#endif
