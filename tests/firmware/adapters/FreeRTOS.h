/* Stands in for FreeRTOS's header, with as much as its adapter reads. tasks.c fills the blocks. */
#ifndef STAND_IN_FREERTOS_H
#define STAND_IN_FREERTOS_H

#include <stdint.h>

#ifndef configUSE_TRACE_FACILITY
#define configUSE_TRACE_FACILITY 1
#endif
#ifndef configMAX_TASK_NAME_LEN
#define configMAX_TASK_NAME_LEN 16
#endif
#define configRECORD_STACK_HIGH_ADDRESS 1
#define portSTACK_GROWTH (-1)
#define portGET_CORE_ID() 1

typedef uint32_t StackType_t;

typedef struct {
    void *pxDummy1;
#ifdef MPU_WORDS
    uint32_t regions[MPU_WORDS];
#endif
    uint32_t lists_and_priority[11];
    void *pxDummy6;
    uint8_t ucDummy7[configMAX_TASK_NAME_LEN];
    void *pxDummy8;
#if configUSE_TRACE_FACILITY == 1
    unsigned long uxDummy10[2];
#endif
} StaticTask_t;

#endif
