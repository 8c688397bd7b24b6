/* Stands in for FreeRTOS's header, with as much as its adapter reads. The tests fill the blocks. */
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
#define configUSE_MUTEXES 1
#define configQUEUE_REGISTRY_SIZE 2
#define portSTACK_GROWTH (-1)
#ifdef FWPROF_CORES
#define portGET_CORE_ID() fwprof_core_id()
#else
#define portGET_CORE_ID() 1
#endif

#ifdef HOOKS
#include "fwprof_freertos.h"
#endif

typedef uint32_t StackType_t;

#ifdef SYSTEM_CALLS
#define portUSING_MPU_WRAPPERS 1
#define configUSE_MPU_WRAPPERS_V1 0

typedef struct {
    uint32_t stack[SYSTEM_CALLS];
    uint32_t *top;
#ifdef __ARM_ARCH_8M_MAIN__
    uint32_t *limit;
#endif
    uint32_t *pulTaskStack;
    uint32_t return_address;
} xSYSTEM_CALL_STACK_INFO;

void MPU_serve(uint32_t turns);
#else
#define portUSING_MPU_WRAPPERS 0
#endif

typedef struct {
    void *pxDummy1;
#ifdef MPU_WORDS
    uint32_t regions[MPU_WORDS];
#endif
#ifdef SYSTEM_CALLS
    struct {
        xSYSTEM_CALL_STACK_INFO xSystemCallStackInfo;
    } xDummy2;
#endif
    uint32_t lists[10];
    unsigned long uxDummy5;
    void *pxDummy6;
    uint8_t ucDummy7[configMAX_TASK_NAME_LEN];
    void *pxDummy8;
#if configUSE_TRACE_FACILITY == 1
    unsigned long uxDummy10[2];
#endif
    unsigned long uxDummy12[2];
} StaticTask_t;

typedef struct {
    void *pvDummy1[3];
    uint32_t union_and_lists[11];
    unsigned long uxDummy4[3];
} StaticQueue_t;

#endif
