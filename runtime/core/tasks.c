#include "sampler.h"

#define NAME_RECORD_WORDS (2 + (FWPROF_MAX_TASK_NAME + 1) / 4)
#define LAST_TASK_NUMBER 0xffffu

static uint16_t last_number;
static uint32_t last_identity;

/* The name is packed with its first byte lowest, whatever the byte order, and ends with a zero. */
FWPROF_INLINE void put_name(struct fwprof_sampler *sampler, const struct fwprof_task *task)
{
    uint32_t *head = sampler->head;
    uint32_t *at = fwprof_ring_put(fwprof_ring_put(head, 0), task->tag);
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
    *head = FWPROF_RECORD_HEAD(FWPROF_RECORD_TASK, task->announced == 0, 2 + length / 4);
    fwprof_ring_publish(fwprof_ring_put(at, word));
}

/* A task is known by a number that is given once, so a reused control block gets a new one. */
FWPROF_NO_HOOKS static uint32_t name_task(struct fwprof_task *task)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    uint32_t epoch = sampler->epoch;
    if (!task->tag) {
        last_number = last_number == LAST_TASK_NUMBER ? 1 : (uint16_t)(last_number + 1);
        task->tag = (uint32_t)last_number << FWPROF_CONTEXT_TASK_SHIFT | FWPROF_RECORD_CONTEXT;
    }
    if (task->announced != epoch && fwprof_ring_free() >= sampler->reserve + NAME_RECORD_WORDS) {
        put_name(sampler, task);
        task->announced = epoch;
    }
    sampler->task_tag = task->announced == epoch ? task->tag : 0;
    return task->tag;
}

FWPROF_NO_HOOKS void fwprof_task_switch(struct fwprof_task *task)
{
    struct fwprof_sampler *sampler = &fwprof_sampler;
    sampler->name_task = name_task;
    if (task && !task->identity)
        task->identity = ++last_identity;
    FWPROF_BARRIER();
    fwprof_current_task = task;
    sampler->limit = NULL;
    sampler->task_tag = task && task->announced == sampler->epoch ? task->tag : 0;
    if (sampler->state != FWPROF_RUNNING)
        return;
    const struct fwprof_tables *tables = sampler->config->tables;
    if (tables && tables->task_switch)
        tables->task_switch(task);
}
