#include "image/variables.h"
#include "target/rtos/rtos.h"

enum {
    IDLE_PRIORITY = 1
};

/*
 * A thread's block lies at the top of its own working area. That of main is a part of the kernel's
 * data instead, as the pointer to the running thread is.
 */
static void adjust(const struct rtos *rtos, struct rtos_task *task)
{
    struct image_symbol data;
    bool in_kernel = image_variable_at(rtos->image, rtos->current, &data) &&
                     task->block - data.address < data.size;
    if (!task->details.stack_top && !in_kernel)
        task->details.stack_top = task->block;
    task->details.is_idle = task->details.priority == IDLE_PRIORITY;
}

/* Up to ChibiOS 20, `ch` is the one instance. */
const struct kernel kernel_chibios = {
    .name = "ChibiOS",
    .source = "the kernel",
    .current = {{"ch1", "ch_os_instance", "rlist.current", .core = 1},
                {"ch0", "ch_os_instance", "rlist.current"},
                {"ch", "ch_system", "rlist.current"}},
    .signature = "chThdExit",
    .roots = {"__port_thread_start", "_port_thread_start"},
    .stack_fill = 0x55555555,
    .control_block = "ch_thread",
    .members[TASK_NAME] = "name",
    .members[TASK_PRIORITY] = "realprio hdr.pqueue.prio prio",
    .members[TASK_STACK_BOTTOM] = "wabase",
    .members[TASK_STACK_TOP] = "waend",
    .adjust = adjust,
};
