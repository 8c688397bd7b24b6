#include "image/variables.h"
#include "target/rtos/rtos.h"

#include <stdio.h>
#include <string.h>

/* K_THREAD_DEFINE(name, ...) puts this before the name. */
#define STATIC_THREAD "_k_thread_obj_"

/* Without CONFIG_THREAD_NAME, the kernel's own variables still tell the names that it would give.
 */
static void adjust(const struct rtos *rtos, struct rtos_task *task)
{
    struct image_symbol block;
    if (!image_variable_at(rtos->image, task->block, &block))
        return;
    task->details.is_idle = strcmp(block.name, "z_idle_threads") == 0;
    const char *name = NULL;
    if (task->details.is_idle)
        name = "idle";
    else if (strcmp(block.name, "z_main_thread") == 0)
        name = "main";
    else if (strncmp(block.name, STATIC_THREAD, strlen(STATIC_THREAD)) == 0)
        name = block.name + strlen(STATIC_THREAD);
    if (name && !task->name[0])
        snprintf(task->name, sizeof task->name, "%s", name);
}

const struct kernel kernel_zephyr = {
    .name = "Zephyr",
    .source = "the kernel",
    .current = {{"_kernel", "z_kernel", "cpus.current"}},
    .signature = "z_idle_threads",
    .placeholder = "_thread_dummy",
    .roots = {"z_thread_entry"},
    .irq_table = {"_sw_isr_table", .words = 2, .handler = 1},
    .stack_fill = 0xaaaaaaaa,
    .control_block = "k_thread",
    .members[TASK_NAME] = "name",
    .members[TASK_PRIORITY] = "base.prio",
    .members[TASK_STACK_BOTTOM] = "stack_info.start",
    .members[TASK_STACK_SIZE] = "stack_info.size",
    .members[TASK_ENTRY] = "entry.pEntry",
    .adjust = adjust,
};
