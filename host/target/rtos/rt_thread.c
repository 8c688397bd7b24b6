#include "target/rtos/rtos.h"

#include <string.h>

/* The core's number follows. */
static void adjust(const struct rtos *rtos, struct rtos_task *task)
{
    (void)rtos;
    task->details.is_idle = strncmp(task->name, "tidle", 5) == 0;
}

/* Version 5 moved the pointer, the name and the priority into structures. */
const struct kernel kernel_rt_thread = {
    .name = "RT-Thread",
    .source = "the kernel",
    .current = {{"rt_current_thread"},
                {"_cpu", "rt_cpu", "current_thread"},
                {"_cpus", "rt_cpu", "current_thread"}},
    .signature = "rt_system_scheduler_start",
    .stack_fill = 0x23232323,
    .control_block = "rt_thread",
    .members[TASK_NAME] = "name parent.name",
    .members[TASK_PRIORITY] =
        "sched_thread_ctx.sched_thread_priv.init_priority init_priority current_priority",
    .members[TASK_STACK_BOTTOM] = "stack_addr",
    .members[TASK_STACK_SIZE] = "stack_size",
    .members[TASK_ENTRY] = "entry",
    .adjust = adjust,
};
