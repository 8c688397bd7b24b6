/* Stands in for ThreadX's header, with as much as its adapter reads. The tests fill the blocks. */
#ifndef STAND_IN_TX_API_H
#define STAND_IN_TX_API_H

#ifdef HOOKS
#include "fwprof_threadx.h"
#endif

enum {
    TX_READY,
    TX_COMPLETED,
    TX_TERMINATED,
    TX_SUSPENDED,
    TX_SLEEP,
    TX_QUEUE_SUSP,
    TX_SEMAPHORE_SUSP,
    TX_EVENT_FLAG,
    TX_BLOCK_MEMORY,
    TX_MUTEX_SUSP = 13,
    TX_PRIORITY_CHANGE
};

typedef struct {
    unsigned long id_and_count[3];
    void *tx_thread_stack_start;
    unsigned long tx_thread_stack_size;
    char *tx_thread_name;
    void *tx_thread_suspend_control_block;
    unsigned tx_thread_user_priority;
} TX_THREAD;

/* One type serves for every kind of object. */
typedef struct {
    union {
        const char *tx_mutex_name, *tx_semaphore_name, *tx_queue_name, *tx_event_flags_group_name;
    };
    TX_THREAD *tx_mutex_owner;
} TX_MUTEX, TX_SEMAPHORE, TX_QUEUE, TX_EVENT_FLAGS_GROUP;

#endif
