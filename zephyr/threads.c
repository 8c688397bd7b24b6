/* Names Zephyr's threads with no hook in the kernel: each sample looks at the current one. */
#include "../runtime/core/tasks.h"
#include "module.h"

#define CURRENT_THREAD (*(struct k_thread *const volatile *)&_kernel.cpus[0].current)
/* Of a name, for its identity. */
#define HASHED_WORDS 4

/* A thread's block may be used again, and its name may be set after it has begun to run. */
FWPROF_INLINE uint32_t identity_of(const struct k_thread *thread)
{
    uint32_t identity = fwprof_hash_add(0, (uint32_t)(uintptr_t)thread);
#ifdef CONFIG_THREAD_NAME
    typedef uint32_t __attribute__((may_alias)) any_word;
    BUILD_ASSERT(offsetof(struct k_thread, name) % sizeof(any_word) == 0);
    const any_word *name = (const any_word *)(const void *)thread->name;
#pragma GCC unroll 4
    for (unsigned i = 0; i < MIN(HASHED_WORDS, sizeof thread->name / sizeof(any_word)); i++)
        identity = fwprof_hash_add(identity, name[i]);
#endif
    return fwprof_hash_end(identity);
}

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
