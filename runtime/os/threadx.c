/*
 * Names ThreadX's threads with no hook in the application: each sample looks at the kernel's
 * current control block, as the user's own tx_api.h declares it. The file is empty in a project
 * that has no such header, and for the kernel's SMP variant.
 */
#include "../core/tasks.h"

#if __has_include("tx_api.h")

#include "tx_api.h"

#ifndef TX_THREAD_SMP_MAX_CORES

/* Null before the kernel starts, and while it idles. */
extern TX_THREAD *_tx_thread_current_ptr; /* NOLINT(*reserved-identifier,cert-dcl*) */
#define CURRENT_THREAD (*(TX_THREAD *const volatile *)&_tx_thread_current_ptr)

/* A block may be reused. The kernel keeps a pointer to the name, and not a copy. */
FWPROF_INLINE uint32_t identity_of(const TX_THREAD *thread)
{
    uint32_t identity = fwprof_hash_add(0, (uint32_t)(uintptr_t)thread);
    return fwprof_hash_end(fwprof_hash_add(identity, (uint32_t)(uintptr_t)thread->tx_thread_name));
}

FWPROF_SMALL static struct fwprof_task *describe(const TX_THREAD *thread)
{
    if (!thread)
        return NULL;
    struct fwprof_task *task = &fwprof_kernel_task;
    task->identity = identity_of(thread);
    task->name = thread->tx_thread_name;
    task->stack = thread->tx_thread_stack_start;
    task->stack_size = thread->tx_thread_stack_size;
    return task;
}

FWPROF_SMALL static uint32_t find_task(const struct fwprof_event *event)
{
    (void)event;
    return fwprof_kernel_find_task(describe(CURRENT_THREAD));
}

FWPROF_NO_HOOKS static void sample(uintptr_t pc, unsigned interrupt)
{
    const TX_THREAD *thread = CURRENT_THREAD;
    if (thread)
        fwprof_kernel_sample(pc, interrupt, identity_of(thread));
    else
        fwprof_tasks_sample(pc, interrupt, fwprof_task_tag(0));
}

const struct fwprof_rtos fwprof_threadx = {find_task, sample, fwprof_tasks_record};

#endif
#endif
