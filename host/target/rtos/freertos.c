#include "target/rtos/rtos.h"

#include <string.h>

static bool has_started(uint64_t running)
{
    return running != 0;
}

static void adjust(const struct rtos *rtos, struct rtos_task *task)
{
    /* pxEndOfStack, which only configRECORD_STACK_HIGH_ADDRESS adds, points at the last word. */
    if (task->details.stack_top)
        task->details.stack_top += image_info(rtos->image)->address_size;
    /* With several cores, a number follows. */
    task->details.is_idle = task->details.priority == 0 && strncmp(task->name, "IDLE", 4) == 0;
}

const struct kernel kernel_freertos = {
    .name = "FreeRTOS",
    .source = "tasks.c",
    .current = {{"pxCurrentTCBs"}, {"pxCurrentTCB"}},
    /* The pointer is set as soon as a task is created, while main still runs. */
    .state = "xSchedulerRunning",
    .has_started = has_started,
    .stack_fill = 0xa5a5a5a5,
    .control_block = "tskTaskControlBlock",
    .members[TASK_NAME] = "pcTaskName",
    .members[TASK_PRIORITY] = "uxBasePriority uxPriority",
    .members[TASK_STACK_BOTTOM] = "pxStack",
    .members[TASK_STACK_TOP] = "pxEndOfStack",
    .members[TASK_SERIAL] = "uxTCBNumber",
    .adjust = adjust,
};
