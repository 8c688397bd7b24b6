/* Timed events, from the kernel's tracing hooks. */
#include "threads.h"

/* Before 4.1, a thread that sleeps is suspended, with a timeout. */
#ifdef _THREAD_SLEEPING
#define IS_ASLEEP(thread) ((thread)->base.thread_state & _THREAD_SLEEPING)
#else
#define IS_ASLEEP(thread)                               \
    ((thread)->base.thread_state & _THREAD_SUSPENDED && \
     sys_dnode_is_linked(&(thread)->base.timeout.node))
#endif

/* The kernel tells of some waits that it then does not begin, so the switch has the last word. */
static struct {
    enum fwprof_wait reason;
    const void *object;
    const void *waiters;
} announced;

/* The last mutex that a thread waited for, which knows the priority that its holder had before. */
static const struct k_mutex *contended;

FWPROF_SMALL static void describe(const void *handle, struct fwprof_task *task)
{
    const struct k_thread *thread = handle;
    bool has_inherited = contended && contended->owner == thread;
    task->identity = identity_of(thread);
#ifdef CONFIG_THREAD_NAME
    task->name = thread->name;
#endif
    task->priority = (int16_t)(has_inherited ? contended->owner_orig_prio : thread->base.prio);
    task->lower_is_urgent = true;
    task->is_idle = thread == _kernel.cpus[0].idle_thread;
}

FWPROF_NO_HOOKS void fwprof_zephyr_switched_in(void)
{
    fwprof_event_switch(CURRENT_THREAD, describe);
}

FWPROF_NO_HOOKS void fwprof_zephyr_may_wait(enum fwprof_wait reason, const void *object,
                                            const void *waiters)
{
    if (FWPROF_THIS_INTERRUPT)
        return;
    announced.reason = reason;
    announced.object = object;
    announced.waiters = waiters;
    if (reason == FWPROF_WAIT_MUTEX)
        contended = object;
}

FWPROF_NO_HOOKS void fwprof_zephyr_switched_out(void)
{
    const struct k_thread *thread = CURRENT_THREAD;
    enum fwprof_wait reason = FWPROF_WAIT_OTHER;
    const void *object = NULL;
    if (thread->base.thread_state & _THREAD_PENDING) {
        /* Most objects begin with their queue of threads. */
        object = thread->base.pended_on;
        if (object == announced.waiters) {
            reason = announced.reason;
            object = announced.object;
        }
    } else if (IS_ASLEEP(thread)) {
        reason = FWPROF_WAIT_DELAY;
    } else {
        return;
    }
    fwprof_event_block(reason, object, NULL, reason == FWPROF_WAIT_MUTEX ? contended->owner : NULL,
                       describe);
}

FWPROF_NO_HOOKS void fwprof_zephyr_ready(const struct k_thread *thread)
{
    /* An interrupt has woken it between its wait and the switch. */
    if (thread == CURRENT_THREAD)
        fwprof_event_block(FWPROF_WAIT_OTHER, NULL, NULL, NULL, NULL);
    fwprof_event_ready(thread, describe);
}

FWPROF_NO_HOOKS void fwprof_zephyr_suspend(const struct k_thread *thread)
{
    fwprof_event_suspend(thread, describe);
}

FWPROF_NO_HOOKS void fwprof_zephyr_changed(const struct k_thread *thread)
{
    fwprof_event_forget(thread);
    /* With another name, it is another task. */
    if (thread == CURRENT_THREAD)
        fwprof_event_switch(thread, describe);
}
