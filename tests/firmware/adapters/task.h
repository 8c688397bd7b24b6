/* Stands in for FreeRTOS's header. It declares no function, since the adapter must call none. */
#ifndef STAND_IN_TASK_H
#define STAND_IN_TASK_H

typedef struct tskTaskControlBlock *TaskHandle_t;

#endif
