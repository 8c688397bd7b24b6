/*
 * Tasks on the wire. A task goes by a small number, which a record ties to its identity and name.
 * That record is repeated in each epoch in which the task runs, for a host that joins late.
 *
 * A kernel's adapter needs no hook and no memory in the kernel. It works an identity out of the
 * running task's control block, and finds the number in a cache. A task that has left the cache
 * gets a new number, and the host still knows it by its identity.
 */
#ifndef FWPROF_TASKS_H
#define FWPROF_TASKS_H

#include "encoder.h"

#define FWPROF_FRAMES_PER_EPOCH 32u

/* An adapter describes each task here in turn. */
extern struct fwprof_task FWPROF_EACH(fwprof_kernel_task) FWPROF_SYMBOL(fwprof_kernel_task);
#define fwprof_kernel_task FWPROF_OWN(fwprof_kernel_task)

/* A struct fwprof_rtos's `find_task`, given &fwprof_kernel_task, or null for no task. */
uint32_t fwprof_kernel_find_task(struct fwprof_task *task);
/* Every struct fwprof_rtos's `record`. */
void fwprof_tasks_record(const struct fwprof_event *event);
/* What fwprof_tasks_sample leaves. A tag of 0 is a task that must be named first. */
void fwprof_tasks_sample_unpacked(uintptr_t pc, unsigned interrupt, uint32_t tag);

/* Gives an identity to a scheduler's task that has none yet. */
void fwprof_tasks_adopt(struct fwprof_task *task);

/* Makes it the current task, and tells the tables. */
FWPROF_INLINE void fwprof_tasks_switch(struct fwprof_task *task)
{
    fwprof_current_task = task;
    if (fwprof_sampler.state != FWPROF_RUNNING)
        return;
    const struct fwprof_tables *tables = fwprof_sampler.config->tables;
    if (tables && tables->task_switch)
        tables->task_switch(task);
}

/* Never 0, and new for each run. */
FWPROF_INLINE uint32_t fwprof_epoch(void)
{
    return ((2 * fwprof_sampler.runs + 1) << 22) +
           fwprof_sampler.sequence / FWPROF_FRAMES_PER_EPOCH;
}

/* Sends the task's name under that number. False if there is no room. */
bool fwprof_tasks_name(const struct fwprof_task *task, uint32_t number);

FWPROF_INLINE uint32_t fwprof_task_tag(uint32_t number)
{
    return number << FWPROF_PACKED_TASK_SHIFT | FWPROF_RECORD_PACKED;
}

/*
 * An identity is a serial number from 1, or else a hash: begin with 0, add words, and end it. That
 * gives 0, which stands for no task, once in 2^32 times.
 */
FWPROF_INLINE uint32_t fwprof_hash_add(uint32_t hash, uint32_t word)
{
    return (hash + word) * fwprof_wire_multiplier();
}

FWPROF_INLINE uint32_t fwprof_hash_end(uint32_t hash)
{
    return hash >> 24 | hash << 8;
}

FWPROF_INLINE bool fwprof_is_packable(uintptr_t pc, unsigned interrupt)
{
    return ((pc ^ (uintptr_t)fwprof_encode) >> FWPROF_PACKED_PC_BITS | interrupt) == 0;
}

FWPROF_INLINE uint32_t fwprof_pack(uintptr_t pc, uint32_t tag)
{
    return tag + ((uint32_t)pc << (32 - FWPROF_PACKED_PC_BITS));
}

/* A struct fwprof_rtos's `sample`, given the tag of a named task whose number can be packed. */
FWPROF_INLINE void fwprof_tasks_sample(uintptr_t pc, unsigned interrupt, uint32_t tag)
{
    if (!fwprof_is_packable(pc, interrupt)) {
        fwprof_tasks_sample_unpacked(pc, interrupt, tag);
        return;
    }
    uint32_t *head = fwprof_sampler.head;
    *head = fwprof_pack(pc, tag);
    fwprof_ring_publish(head + 1);
}

/* A struct fwprof_rtos's `sample`, given the running task's identity. */
void fwprof_kernel_sample_any(uintptr_t pc, unsigned interrupt, uint32_t identity);

#if defined(FWPROF_PORT_SAMPLES_TASKS) && !defined(FWPROF_PORTABLE)
/* The same, but faster for a task that has its first place in the cache. */
void fwprof_kernel_sample(uintptr_t pc, unsigned interrupt, uint32_t identity);
#else
#define fwprof_kernel_sample fwprof_kernel_sample_any
#endif

#endif
