#include "target/rtos/rtos.h"

/* pxEndOfStack, which only configRECORD_STACK_HIGH_ADDRESS adds, points at the last word. */
static void adjust(const struct rtos *rtos, struct rtos_task *task)
{
    if (task->stack_top)
        task->stack_top += image_info(rtos->image)->address_size;
}

const struct kernel kernel_freertos = {
    .name = "FreeRTOS",
    .source = "tasks.c",
    .current = {{"pxCurrentTCBs"}, {"pxCurrentTCB"}},
    /* The pointer is set as soon as a task is created, while main still runs. */
    .started_flag = "xSchedulerRunning",
    .control_block = "tskTaskControlBlock",
    .members[TASK_NAME] = "pcTaskName",
    .members[TASK_STACK_BOTTOM] = "pxStack",
    .members[TASK_STACK_TOP] = "pxEndOfStack",
    .members[TASK_SERIAL] = "uxTCBNumber",
    .adjust = adjust,
};
