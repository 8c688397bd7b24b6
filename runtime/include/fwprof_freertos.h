/*
 * FreeRTOS's trace hooks, for timed events and timed calls. Include it in FreeRTOSConfig.h. They
 * record each switch, each task that becomes ready, what a task waits for, and who holds a mutex.
 */
#ifndef FWPROF_FREERTOS_H
#define FWPROF_FREERTOS_H

#if !defined(__ASSEMBLER__) && !defined(FWPROF_DISABLE)

#include "fwprof.h"

/* For the hooks alone. */
FWPROF_EXTERN void fwprof_freertos_run(void);
FWPROF_EXTERN void fwprof_freertos_ready(const void *task);
FWPROF_EXTERN void fwprof_freertos_suspend(const void *task);
FWPROF_EXTERN void fwprof_freertos_wait_for_queue(const void *queue);
FWPROF_EXTERN void fwprof_freertos_interrupt_enter(void);
FWPROF_EXTERN void fwprof_freertos_interrupt_exit(void);

#define FWPROF_FREERTOS_WAIT(reason, object) fwprof_event_block(reason, object, NULL, NULL, NULL)

#ifdef FWPROF_TIMED
#define traceTASK_SWITCHED_IN() fwprof_freertos_switched()
#else
#define traceTASK_SWITCHED_IN() fwprof_freertos_run()

#define traceMOVED_TASK_TO_READY_STATE(task) fwprof_freertos_ready(task)
#define traceTASK_SUSPEND(task) fwprof_freertos_suspend(task)
#define traceTASK_DELETE(task) fwprof_freertos_suspend(task)
#define traceTASK_CREATE(task) fwprof_event_forget(task)
#define traceTASK_PRIORITY_SET(task, priority) fwprof_event_forget(task)

/* Their arguments differ between versions. */
#define traceTASK_DELAY(...) FWPROF_FREERTOS_WAIT(FWPROF_WAIT_DELAY, NULL)
#define traceTASK_DELAY_UNTIL(...) FWPROF_FREERTOS_WAIT(FWPROF_WAIT_DELAY, NULL)
#define traceTASK_NOTIFY_TAKE_BLOCK(...) FWPROF_FREERTOS_WAIT(FWPROF_WAIT_NOTIFICATION, NULL)
#define traceTASK_NOTIFY_WAIT_BLOCK(...) FWPROF_FREERTOS_WAIT(FWPROF_WAIT_NOTIFICATION, NULL)

#define traceEVENT_GROUP_SYNC_BLOCK(group, ...) \
    FWPROF_FREERTOS_WAIT(FWPROF_WAIT_NOTIFICATION, group)
#define traceEVENT_GROUP_WAIT_BITS_BLOCK(group, ...) \
    FWPROF_FREERTOS_WAIT(FWPROF_WAIT_NOTIFICATION, group)
#define traceEVENT_GROUP_CREATE(group) fwprof_event_forget(group)

/* Mutexes and semaphores are queues too. */
#define traceBLOCKING_ON_QUEUE_SEND(queue) fwprof_freertos_wait_for_queue(queue)
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue) fwprof_freertos_wait_for_queue(queue)
#define traceBLOCKING_ON_QUEUE_PEEK(queue) fwprof_freertos_wait_for_queue(queue)
#define traceQUEUE_CREATE(queue) fwprof_event_forget(queue)
#define traceQUEUE_REGISTRY_ADD(queue, name) fwprof_event_forget(queue)

/* Version 11 calls these around its tick. Only a Cortex-M can tell which interrupt it is in. */
#ifdef FWPROF_THIS_INTERRUPT
#define traceISR_ENTER() fwprof_freertos_interrupt_enter()
#define traceISR_EXIT() fwprof_freertos_interrupt_exit()
#define traceISR_EXIT_TO_SCHEDULER() fwprof_freertos_interrupt_exit()
#endif

#endif
#endif

#endif
