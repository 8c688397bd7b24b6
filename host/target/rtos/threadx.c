#include "target/rtos/rtos.h"

#define INITIALIZE_IN_PROGRESS UINT32_C(0xf0f0f0f0)

/* Once it has, the state counts nested interrupts. */
static bool has_started(uint64_t state)
{
    return (uint32_t)state < INITIALIZE_IN_PROGRESS;
}

/* The end is the last byte. */
static void adjust(const struct rtos *rtos, struct rtos_task *task)
{
    (void)rtos;
    if (task->details.stack_top)
        task->details.stack_top++;
}

const struct kernel kernel_threadx = {
    .name = "ThreadX",
    .source = "a file that includes tx_api.h",
    .current = {{"_tx_thread_current_ptr"}},
    .state = "_tx_thread_system_state",
    .has_started = has_started,
    .idles_without_task = true,
    .roots = {"_tx_thread_shell_entry", "_tx_thread_schedule"},
    .stack_fill = 0xefefefef,
    .control_block = "TX_THREAD_STRUCT",
    .members[TASK_NAME] = "tx_thread_name",
    .members[TASK_PRIORITY] = "tx_thread_user_priority tx_thread_priority",
    .members[TASK_STACK_BOTTOM] = "tx_thread_stack_start",
    .members[TASK_STACK_TOP] = "tx_thread_stack_end",
    .members[TASK_ENTRY] = "tx_thread_entry",
    .adjust = adjust,
};
