#include "target/rtos/rtos.h"

static void adjust(const struct rtos *rtos, struct rtos_task *task)
{
    (void)rtos;
    task->details.is_idle = task->details.has_priority && task->details.priority == 0;
}

const struct kernel kernel_nuttx = {
    .name = "NuttX",
    .source = "the kernel",
    .current = {{"g_running_tasks"}},
    /* The last goes on as the idle task. */
    .roots = {"nxtask_start", "pthread_start", "nx_start"},
    .stack_fill = 0xdeadbeef,
    .control_block = "tcb_s",
    .members[TASK_NAME] = "name",
    .members[TASK_PRIORITY] = "base_priority sched_priority",
    .members[TASK_STACK_BOTTOM] = "stack_base_ptr",
    .members[TASK_STACK_SIZE] = "adj_stack_size",
    .members[TASK_ENTRY] = "entry",
    .members[TASK_SERIAL] = "pid",
    .adjust = adjust,
};
