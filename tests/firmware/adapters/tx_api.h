/* Stands in for ThreadX's header, with as much as its adapter reads. tasks.c fills the blocks. */
#ifndef STAND_IN_TX_API_H
#define STAND_IN_TX_API_H

typedef struct {
    unsigned long id_and_count[3];
    void *tx_thread_stack_start;
    unsigned long tx_thread_stack_size;
    char *tx_thread_name;
} TX_THREAD;

#endif
