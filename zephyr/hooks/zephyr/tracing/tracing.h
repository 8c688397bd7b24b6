/*
 * Found before Zephyr's header of this name, to fill in some of the hooks that it leaves empty. Its
 * CONFIG_TRACING_USER would do but for mutexes and queues, for which that has no hook.
 */
#ifndef FWPROF_TRACING_H
#define FWPROF_TRACING_H

#include_next <zephyr/tracing/tracing.h>

#include "fwprof.h"

FWPROF_EXTERN void fwprof_zephyr_switched_in(void);
FWPROF_EXTERN void fwprof_zephyr_switched_out(void);
FWPROF_EXTERN void fwprof_zephyr_ready(const struct k_thread *thread);
FWPROF_EXTERN void fwprof_zephyr_suspend(const struct k_thread *thread);
FWPROF_EXTERN void fwprof_zephyr_changed(const struct k_thread *thread);
/* The running thread may be about to wait on the object's queue of threads. */
FWPROF_EXTERN void fwprof_zephyr_may_wait(enum fwprof_wait reason, const void *object,
                                          const void *waiters);

#define FWPROF_MAY_WAIT(reason, object) \
    fwprof_zephyr_may_wait(FWPROF_WAIT_##reason, object, &(object)->wait_q)

#undef sys_port_trace_k_thread_switched_in
#define sys_port_trace_k_thread_switched_in() fwprof_zephyr_switched_in()
#undef sys_port_trace_k_thread_switched_out
#define sys_port_trace_k_thread_switched_out() fwprof_zephyr_switched_out()
#undef sys_port_trace_k_thread_sched_ready
#define sys_port_trace_k_thread_sched_ready(thread) fwprof_zephyr_ready(thread)
#undef sys_port_trace_k_thread_suspend_enter
#define sys_port_trace_k_thread_suspend_enter(thread) fwprof_zephyr_suspend(thread)
#undef sys_port_trace_k_thread_sched_abort
#define sys_port_trace_k_thread_sched_abort(thread) fwprof_zephyr_suspend(thread)
#undef sys_port_trace_k_thread_create
#define sys_port_trace_k_thread_create(thread) fwprof_zephyr_changed(thread)
#undef sys_port_trace_k_thread_name_set
#define sys_port_trace_k_thread_name_set(thread, ...) fwprof_zephyr_changed(thread)
#undef sys_port_trace_k_thread_sched_priority_set
#define sys_port_trace_k_thread_sched_priority_set(thread, ...) fwprof_zephyr_changed(thread)

#undef sys_port_trace_k_mutex_lock_blocking
#define sys_port_trace_k_mutex_lock_blocking(object, ...) FWPROF_MAY_WAIT(MUTEX, object)
#undef sys_port_trace_k_sem_take_blocking
#define sys_port_trace_k_sem_take_blocking(object, ...) FWPROF_MAY_WAIT(SEMAPHORE, object)
#undef sys_port_trace_k_msgq_get_blocking
#define sys_port_trace_k_msgq_get_blocking(object, ...) FWPROF_MAY_WAIT(QUEUE, object)
#undef sys_port_trace_k_msgq_put_blocking
#define sys_port_trace_k_msgq_put_blocking(object, ...) FWPROF_MAY_WAIT(QUEUE, object)
#undef sys_port_trace_k_queue_get_blocking
#define sys_port_trace_k_queue_get_blocking(object, ...) FWPROF_MAY_WAIT(QUEUE, object)
#undef sys_port_trace_k_stack_pop_blocking
#define sys_port_trace_k_stack_pop_blocking(object, ...) FWPROF_MAY_WAIT(QUEUE, object)
#undef sys_port_trace_k_event_wait_blocking
#define sys_port_trace_k_event_wait_blocking(object, ...) FWPROF_MAY_WAIT(NOTIFICATION, object)
#undef sys_port_trace_k_timer_status_sync_blocking
#define sys_port_trace_k_timer_status_sync_blocking(object, ...) FWPROF_MAY_WAIT(DELAY, object)

#endif
