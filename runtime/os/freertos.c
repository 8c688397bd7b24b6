/*
 * Names FreeRTOS's tasks with no hook in the application: each sample looks at the kernel's current
 * control block, through the mirror of it that the user's own FreeRTOS.h declares. The file is
 * empty in a project that has no such header.
 */
#include "../core/features.h"

#if __has_include("FreeRTOS.h")

#include "FreeRTOS.h"
#include "task.h"

/* With more tasks than this, those that return after a long absence count as new ones. */
#ifndef FWPROF_FREERTOS_TASKS
#define FWPROF_FREERTOS_TASKS 16
#endif

#if defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES > 1
#define CURRENT_TASK() xTaskGetCurrentTaskHandle()
#else
extern TaskHandle_t volatile pxCurrentTCB;
#define CURRENT_TASK() pxCurrentTCB
#endif

struct known_task {
    const StaticTask_t *block;
    uint32_t fingerprint;
    struct fwprof_task task;
};

static struct known_task known[FWPROF_FREERTOS_TASKS];
static unsigned oldest;

/* A deleted task's block is reused at once, so its address alone does not identify a task. */
FWPROF_INLINE uint32_t fingerprint_of(const StaticTask_t *block)
{
#if configUSE_TRACE_FACILITY == 1
    return (uint32_t)block->uxDummy10[0]; /* uxTCBNumber, which each creation increments. */
#else
    uint32_t hash = (uint32_t)(uintptr_t)block->pxDummy6; /* pxStack */
    for (unsigned i = 0; i < configMAX_TASK_NAME_LEN && block->ucDummy7[i]; i++)
        hash = (hash ^ block->ucDummy7[i]) * 0x01000193u; /* pcTaskName */
    return hash;
#endif
}

FWPROF_INLINE void describe(struct fwprof_task *task, const StaticTask_t *block)
{
    task->name = (const char *)block->ucDummy7;
    task->tag = 0;
    task->announced = 0;
    task->identity = 0;
#if configRECORD_STACK_HIGH_ADDRESS == 1 && portSTACK_GROWTH < 0
    /* From pxStack to pxEndOfStack, the last word in use. */
    task->stack = block->pxDummy6;
    task->stack_size =
        (uintptr_t)block->pxDummy8 - (uintptr_t)block->pxDummy6 + sizeof(StackType_t);
#endif
}

FWPROF_INLINE struct fwprof_task *look_up(const StaticTask_t *block)
{
    uint32_t fingerprint = fingerprint_of(block);
    struct known_task *entry = known;
    while (entry < known + FWPROF_FREERTOS_TASKS && entry->block != block)
        entry++;
    if (entry == known + FWPROF_FREERTOS_TASKS) {
        entry = &known[oldest];
        oldest = oldest + 1 == FWPROF_FREERTOS_TASKS ? 0 : oldest + 1;
    } else if (entry->fingerprint == fingerprint) {
        return &entry->task;
    }
    entry->block = block;
    entry->fingerprint = fingerprint;
    describe(&entry->task, block);
    return &entry->task;
}

FWPROF_NO_HOOKS static void find_task(void)
{
    const StaticTask_t *block = (const StaticTask_t *)CURRENT_TASK();
#if INCLUDE_xTaskGetSchedulerState == 1 || configUSE_TIMERS == 1
    /* The kernel has a current task from the first creation on, while main still runs. */
    if (xTaskGetSchedulerState() == taskSCHEDULER_NOT_STARTED)
        block = NULL;
#endif
    fwprof_task_switch(block ? look_up(block) : NULL);
}

const struct fwprof_rtos fwprof_freertos = {find_task};

#endif
