/* What all tasks share, and those that a scheduler tells of with fwprof_task_switch. */
#include "tasks.h"

#define NAME_RECORD_WORDS (3 + (FWPROF_MAX_TASK_NAME + 1) / 4)

static struct {
    uint32_t last_identity;
    uint32_t epoch; /* As of the last slow sample. */
    uint16_t last_number;
} FWPROF_EACH(told);
#define told FWPROF_OWN(told)

/* The name is packed with its first byte lowest, whatever the byte order, and ends with a zero. */
FWPROF_SMALL bool fwprof_tasks_name(const struct fwprof_task *task, uint32_t number)
{
    if (fwprof_ring_free() < fwprof_sampler.reserve + NAME_RECORD_WORDS)
        return false;
    uint32_t *head = fwprof_sampler.head;
    uint32_t *at = fwprof_ring_put(fwprof_ring_put(head, 0),
                                   number << FWPROF_CONTEXT_TASK_SHIFT | FWPROF_RECORD_CONTEXT);
    at = fwprof_ring_put(at, task->identity);
    const char *name = task->name ? task->name : "";
    uint32_t word = 0;
    unsigned length = 0;
    for (; length < FWPROF_MAX_TASK_NAME && name[length]; length++) {
        word |= (uint32_t)(uint8_t)name[length] << length % 4 * 8;
        if (length % 4 == 3) {
            at = fwprof_ring_put(at, word);
            word = 0;
        }
    }
    *head = FWPROF_RECORD_HEAD(FWPROF_RECORD_TASK, 0, 3 + length / 4);
    fwprof_ring_publish(fwprof_ring_put(at, word));
    return true;
}

FWPROF_NO_HOOKS void fwprof_tasks_record(const struct fwprof_event *event)
{
    uint32_t number = event->context >> FWPROF_CONTEXT_TASK_SHIFT;
    unsigned interrupt =
        event->context >> FWPROF_CONTEXT_INTERRUPT_SHIFT & FWPROF_CONTEXT_INTERRUPT_MASK;
    if (number <= FWPROF_PACKED_TASK_MASK && fwprof_is_packable(event->pc, interrupt))
        fwprof_ring_publish(
            fwprof_ring_put(fwprof_sampler.head, fwprof_pack(event->pc, fwprof_task_tag(number))));
    else
        fwprof_record_pc(event);
}

FWPROF_NO_HOOKS __attribute__((noinline)) void
fwprof_tasks_sample_unpacked(uintptr_t pc, unsigned interrupt, uint32_t tag)
{
    if (interrupt == FWPROF_DRY_RUN)
        return;
    if (!tag || fwprof_high_word(pc)) {
        fwprof_sample_slowly(pc, interrupt, NULL, FWPROF_REARMED);
        return;
    }
    uint32_t *head = fwprof_sampler.head;
    head[0] = tag >> FWPROF_PACKED_TASK_SHIFT << FWPROF_CONTEXT_TASK_SHIFT |
              interrupt << FWPROF_CONTEXT_INTERRUPT_SHIFT | FWPROF_RECORD_CONTEXT;
    head[1] = (uint32_t)pc;
    fwprof_ring_publish(head + 2);
}

#ifdef FWPROF_SEVERAL_CORES

/* A task moves between cores, and has another number on each. */
FWPROF_SMALL static uint32_t find_task(const struct fwprof_event *event)
{
    (void)event;
    return fwprof_kernel_find_task(fwprof_current_task);
}

FWPROF_NO_HOOKS static void sample(uintptr_t pc, unsigned interrupt)
{
    const struct fwprof_task *task = fwprof_current_task;
    if (task)
        fwprof_kernel_sample(pc, interrupt, task->identity);
    else
        fwprof_tasks_sample(pc, interrupt, fwprof_task_tag(0));
}

#define IDENTITY_OF(task) \
    ((task)->identity ? (task)->identity : ++told.last_identity * FWPROF_CORES + fwprof_core_id())
#define IS_NEW_HERE(task) (!(task)->identity || !fwprof_sampler.scheduler)

#else

#define IDENTITY_OF(task) (++told.last_identity)
#define IS_NEW_HERE(task) (!(task)->identity)

/* A number is given once, so a reused control block gets a new one. */
FWPROF_SMALL static uint32_t find_task(const struct fwprof_event *event)
{
    struct fwprof_task *task = fwprof_current_task;
    (void)event;
    told.epoch = fwprof_epoch();
    if (!task)
        return 0;
    if (!task->tag) {
        if (++told.last_number == FWPROF_UNNAMED_TASK)
            told.last_number = 1;
        task->tag = fwprof_task_tag(told.last_number);
    }
    uint32_t number = task->tag >> FWPROF_PACKED_TASK_SHIFT;
    if (task->announced != told.epoch && fwprof_tasks_name(task, number))
        task->announced = told.epoch;
    return number << FWPROF_CONTEXT_TASK_SHIFT;
}

FWPROF_NO_HOOKS static void sample(uintptr_t pc, unsigned interrupt)
{
    const struct fwprof_task *task = fwprof_current_task;
    if (!task)
        fwprof_tasks_sample(pc, interrupt, fwprof_task_tag(0));
    else if (task->announced != told.epoch)
        fwprof_tasks_sample_unpacked(pc, interrupt, 0);
    else if (task->tag > fwprof_task_tag(FWPROF_PACKED_TASK_MASK))
        fwprof_tasks_sample_unpacked(pc, interrupt, task->tag);
    else
        fwprof_tasks_sample(pc, interrupt, task->tag);
}

#endif

static const struct fwprof_rtos scheduler = {find_task, sample, fwprof_tasks_record};

FWPROF_SMALL void fwprof_tasks_adopt(struct fwprof_task *task)
{
    task->identity = IDENTITY_OF(task);
    fwprof_sampler.scheduler = &scheduler;
    fwprof_sampler.limit = NULL;
    if (fwprof_sampler.events)
        fwprof_sampler.events->forget(task);
}

FWPROF_SMALL static void switch_to_new(struct fwprof_task *task)
{
    fwprof_tasks_adopt(task);
    fwprof_task_switch(task);
}

/* With one call for both ways, GCC leaves the task in its register. */
FWPROF_NO_HOOKS void fwprof_task_switch(struct fwprof_task *task)
{
    void (*next)(struct fwprof_task *) = switch_to_new;
    if (!task || !IS_NEW_HERE(task)) {
        fwprof_current_task = task;
        next = fwprof_sampler.task_switched;
        if (!next)
            return;
    }
    next(task);
}
