/*
 * Which task a stopped core is running: from its kernel's own data, from the runtime's task hook,
 * or else from the function at the root of its stack.
 */
#ifndef TARGET_RTOS_TASKS_H
#define TARGET_RTOS_TASKS_H

#include "event/sink.h"
#include "event/task_details.h"
#include "unwind/unwind.h"

struct tasks;

struct running_task {
    uint32_t number;             /* In the sink; 0 for none. */
    struct task_details details; /* SP is outside its stack in a handler. */
    uint64_t entry;              /* Its first function; 0 where unknown. */
    /* It stands for a kernel's waiting in its scheduler, with no task and no stack. */
    bool is_scheduler;
    bool is_unnamed;
};

/* Where the firmware has a kernel that cannot be read, warns. The sink must outlive `*tasks`. */
enum status tasks_open(struct sink *sink, unsigned core, struct tasks **tasks, struct error *err);
void tasks_close(struct tasks *tasks);
/* Whether there is a kernel or a hook to read. */
bool tasks_can_be_read(const struct tasks *tasks);
/* From now on, there is none: for a caller that finds that it has no way to the memory. */
void tasks_stop_reading(struct tasks *tasks);

/* All that tasks_read reads, for a caller that must fetch it beforehand. */
struct task_places {
    uint64_t pointer; /* To the control block. */
    uint64_t state;   /* A word, or 0. */
    uint64_t offset;  /* Of a run of `size` bytes in the block. */
    uint64_t size;
    uint64_t name_pointer; /* Its offset in the block, unless `name_size` is 0. */
    uint64_t name_size;
    bool is_hook; /* The runtime's, and no kernel's. */
};
struct task_places tasks_places(const struct tasks *tasks);

/*
 * Makes a few small reads, and adds the task to the sink if it is new, as it is when another task
 * has taken over a control block. What cannot be read counts as no task. Fails only for want of
 * memory.
 */
enum status tasks_read(struct tasks *tasks, const struct memory_reader *memory,
                       struct running_task *task, struct error *err);

/*
 * For a caller that knows `task` to be the earlier one, though its control block has changed. That
 * takes its name and details, and `task` takes its number.
 */
enum status tasks_join(struct tasks *tasks, struct running_task *task, uint32_t earlier,
                       struct error *err);

/* Whether the kernel starts its tasks, or waits for one, in the function at that address. */
bool tasks_is_root(const struct tasks *tasks, uint64_t function);
/* Ends the stack where the kernel starts its tasks, and counts it as whole if it gets there. */
void tasks_trim_stack(const struct tasks *tasks, const struct running_task *task,
                      struct unwind_result *stack);
/*
 * Where `task` has no name, names it for its entry function; and where there is nothing to read,
 * makes it the task of that function. `addresses` is a task's whole stack, the leaf first.
 */
enum status tasks_name_by_stack(struct tasks *tasks, const uint64_t *addresses, size_t depth,
                                struct running_task *task, struct error *err);

#endif
