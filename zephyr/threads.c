/* Names Zephyr's threads with no hook in the kernel: each sample looks at the current one. */
#include "threads.h"

FWPROF_SMALL static uint32_t find_task(const struct fwprof_event *event)
{
    (void)event;
    const struct k_thread *thread = CURRENT_THREAD;
    struct fwprof_task *task = &fwprof_kernel_task;
    task->identity = identity_of(thread);
#ifdef CONFIG_THREAD_NAME
    task->name = thread->name;
#endif
#ifdef CONFIG_THREAD_STACK_INFO
    task->stack = (const void *)thread->stack_info.start;
    task->stack_size = thread->stack_info.size;
#endif
    return fwprof_kernel_find_task(task);
}

FWPROF_NO_HOOKS static void sample(uintptr_t pc, unsigned interrupt)
{
    fwprof_kernel_sample(pc, interrupt, identity_of(CURRENT_THREAD));
}

const struct fwprof_rtos fwprof_zephyr_threads = {find_task, sample, fwprof_tasks_record};
