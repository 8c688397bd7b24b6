/* How samples and events know a thread. */
#ifndef FWPROF_THREADS_H
#define FWPROF_THREADS_H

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

#endif
