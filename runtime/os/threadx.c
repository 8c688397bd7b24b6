/*
 * Names ThreadX's threads with no hook in the application: each sample looks at the kernel's
 * current control block, as the user's own tx_api.h declares it. The file is empty in a project
 * that has no such header, and for the kernel's SMP variant. Its second half serves the hooks of
 * fwprof_threadx.h.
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

#ifdef FWPROF_THREADX_EVENTS

FWPROF_SMALL static void describe_for_events(const void *handle, struct fwprof_task *task)
{
    const TX_THREAD *thread = (const TX_THREAD *)handle;
    task->identity = identity_of(thread);
    task->name = thread->tx_thread_name;
    task->priority = (int16_t)thread->tx_thread_user_priority;
    task->lower_is_urgent = true;
}

FWPROF_INLINE void tell_wait(const TX_THREAD *thread, unsigned state)
{
    const void *object = thread->tx_thread_suspend_control_block;
    enum fwprof_wait reason = FWPROF_WAIT_OTHER;
    const char *name = NULL;
    const TX_THREAD *holder = NULL;
    if (state == TX_SLEEP) {
        reason = FWPROF_WAIT_DELAY;
        object = NULL;
    } else if (state == TX_MUTEX_SUSP) {
        reason = FWPROF_WAIT_MUTEX;
        name = ((const TX_MUTEX *)object)->tx_mutex_name;
        holder = ((const TX_MUTEX *)object)->tx_mutex_owner;
    } else if (state == TX_SEMAPHORE_SUSP) {
        reason = FWPROF_WAIT_SEMAPHORE;
        name = ((const TX_SEMAPHORE *)object)->tx_semaphore_name;
    } else if (state == TX_QUEUE_SUSP) {
        reason = FWPROF_WAIT_QUEUE;
        name = ((const TX_QUEUE *)object)->tx_queue_name;
    } else if (state == TX_EVENT_FLAG) {
        reason = FWPROF_WAIT_NOTIFICATION;
        name = ((const TX_EVENT_FLAGS_GROUP *)object)->tx_event_flags_group_name;
    }
    fwprof_event_block(reason, object, name, holder, describe_for_events);
}

FWPROF_NO_HOOKS void fwprof_threadx_state(const void *thread, unsigned state)
{
    if (state == TX_READY) {
        fwprof_event_ready(thread, describe_for_events);
    } else if (state == TX_SUSPENDED) {
        fwprof_event_suspend(thread, describe_for_events);
    } else if (state == TX_COMPLETED || state == TX_TERMINATED) {
        fwprof_event_suspend(thread, describe_for_events);
        fwprof_event_forget(thread);
    } else if (state == TX_PRIORITY_CHANGE) {
        /* It only moves to another list, and is ready again at once. */
        fwprof_event_forget(thread);
    } else {
        tell_wait((const TX_THREAD *)thread, state);
    }
}

/* NOLINTBEGIN(*reserved-identifier,cert-dcl*) */
extern TX_THREAD *_tx_thread_execute_ptr;
#define KERNEL_HOOK(name) \
    void name(void);      \
    FWPROF_NO_HOOKS void name(void)

KERNEL_HOOK(_tx_execution_thread_enter)
{
    fwprof_event_switch(CURRENT_THREAD, describe_for_events);
}

KERNEL_HOOK(_tx_execution_thread_exit)
{
    if (!_tx_thread_execute_ptr)
        fwprof_event_switch(NULL, describe_for_events);
}

/* The kernel does not say which interrupt it is; FWPROF_RECORD_INTERRUPTS does. */
KERNEL_HOOK(_tx_execution_isr_enter)
{
}

KERNEL_HOOK(_tx_execution_isr_exit)
{
}

KERNEL_HOOK(_tx_execution_initialize)
{
}
/* NOLINTEND(*reserved-identifier,cert-dcl*) */

#endif
#endif
#endif
