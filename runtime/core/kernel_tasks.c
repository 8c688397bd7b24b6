/* The cache in which a kernel's adapter finds its tasks' numbers. */
#include "offsets.h"
#include "tasks.h"

#if 128 % FWPROF_RTOS_TASKS != 0
#error "FWPROF_RTOS_TASKS must be a power of two, up to 128"
#endif

/* A task's first place is the low bits of its identity, and it may have one of the next few. */
#define PROBES 8
#define PLACES (FWPROF_RTOS_TASKS + PROBES - 1)

struct fwprof_named_task {
    uint32_t identity; /* 0 unless it has been named in this epoch. */
    uint32_t tag;      /* Its bits of a packed sample. */
};

typedef char check_packed_pc_bits[PACKED_PC_BITS == FWPROF_PACKED_PC_BITS ? 1 : -1];
typedef char check_dry_run[SAMPLE_DRY_RUN == FWPROF_DRY_RUN ? 1 : -1];

struct fwprof_named_task FWPROF_EACH(fwprof_named_tasks)[PLACES];
#define fwprof_named_tasks FWPROF_OWN(fwprof_named_tasks)
struct fwprof_task FWPROF_EACH(fwprof_kernel_task);

/* Outlasts an epoch, so that a task keeps its place and its number. */
static uint32_t FWPROF_EACH(owners)[PLACES];
#define owners FWPROF_OWN(owners)
static uint32_t FWPROF_EACH(swept_epoch);
#define swept_epoch FWPROF_OWN(swept_epoch)
static uint32_t FWPROF_EACH(last_number);
#define last_number FWPROF_OWN(last_number)

FWPROF_NO_HOOKS void fwprof_kernel_sample_any(uintptr_t pc, unsigned interrupt, uint32_t identity)
{
    const struct fwprof_named_task *entry = &fwprof_named_tasks[identity % FWPROF_RTOS_TASKS];
    const struct fwprof_named_task *last = entry + PROBES - 1;
    while (entry->identity != identity) {
        if (entry++ == last) {
            fwprof_tasks_sample_unpacked(pc, interrupt, 0);
            return;
        }
    }
    fwprof_tasks_sample(pc, interrupt, entry->tag);
}

/* The task's own place; or else an empty one, one whose task has not run of late, or any. */
FWPROF_INLINE unsigned find_place(uint32_t identity)
{
    unsigned home = identity % FWPROF_RTOS_TASKS;
    unsigned best = home + (fwprof_sampler.seed >> 16) % PROBES;
    for (unsigned place = home; place < home + PROBES; place++) {
        if (owners[place] == identity || !owners[place])
            return place;
        if (!fwprof_named_tasks[place].identity && fwprof_named_tasks[best].identity)
            best = place;
    }
    return best;
}

/* Numbers go round, so that one is long out of use before another task gets it. */
FWPROF_INLINE uint32_t new_tag(void)
{
    for (;;) {
        last_number = last_number == FWPROF_PACKED_TASK_MASK ? 1 : last_number + 1;
        unsigned place = 0;
        while (place < PLACES && fwprof_named_tasks[place].tag != fwprof_task_tag(last_number))
            place++;
        if (place == PLACES)
            return fwprof_task_tag(last_number);
    }
}

FWPROF_SMALL uint32_t fwprof_kernel_find_task(struct fwprof_task *task)
{
    fwprof_current_task = task;
    if (swept_epoch != fwprof_epoch()) {
        swept_epoch = fwprof_epoch();
        for (unsigned place = 0; place < PLACES; place++)
            ((volatile struct fwprof_named_task *)fwprof_named_tasks)[place].identity = 0;
    }
    if (!task)
        return 0;
    unsigned place = find_place(task->identity);
    struct fwprof_named_task *entry = &fwprof_named_tasks[place];
    bool known = owners[place] == task->identity;
    uint32_t tag = known ? entry->tag : new_tag();
    uint32_t number = tag >> FWPROF_PACKED_TASK_SHIFT;
    if (entry->identity != task->identity) {
        if (fwprof_tasks_name(task, number)) {
            entry->identity = owners[place] = task->identity;
            entry->tag = tag;
        } else if (!known) {
            number = FWPROF_UNNAMED_TASK;
        }
    }
    return number << FWPROF_CONTEXT_TASK_SHIFT;
}
