/* Stands in for FreeRTOS's header. It declares no function, since the adapter must call none. */
#ifndef STAND_IN_TASK_H
#define STAND_IN_TASK_H

#ifndef tskKERNEL_VERSION_MINOR
#define tskKERNEL_VERSION_MINOR 4
#endif
#define tskKERNEL_VERSION_MAJOR 10

typedef struct tskTaskControlBlock *TaskHandle_t;

#endif
