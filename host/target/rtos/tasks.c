#include "target/rtos/tasks.h"

#include "base/cursor.h"
#include "target/rtos/rtos.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    /* More come only from garbage, or from tasks that are made without end; they count as none. */
    MAX_TASKS = 65536,
};

struct known_task {
    struct rtos_task description;
    uint32_t number;
};

struct tasks {
    struct sink *sink;
    struct rtos rtos;
    uint64_t hook; /* The address of the runtime's pointer to the current task, or 0. */
    VECTOR(struct known_task) known;
    struct map by_block;
};

enum status tasks_open(struct sink *sink, unsigned core, struct tasks **tasks, struct error *err)
{
    struct tasks found = {sink};
    struct image_symbol symbol;
    *tasks = NULL;
    if (image_find_symbol(sink->image, "fwprof_current_task", &symbol))
        found.hook = symbol.address;
    enum status status = rtos_find(&found.rtos, sink->image, core, err);
    const struct kernel *kernel = found.rtos.kernel;
    if (status == STATUS_OK && kernel && !found.rtos.current)
        status = sink_warn(sink, err, "no-task-layout",
                           "%s has %s, but no debug information on its task control block, so "
                           "samples are not split by task; compile %s with -g",
                           image_info(sink->image)->path, kernel->name, kernel->source);
    if (status != STATUS_OK || (!found.hook && !found.rtos.current))
        return status;
    *tasks = malloc(sizeof **tasks);
    if (!*tasks)
        return error_no_memory(err);
    **tasks = found;
    return STATUS_OK;
}

void tasks_close(struct tasks *tasks)
{
    if (!tasks)
        return;
    vector_free(&tasks->known);
    map_free(&tasks->by_block);
    free(tasks);
}

/* The block is a struct fwprof_task. */
static bool read_hooked_task(const struct tasks *tasks, const struct memory_reader *memory,
                             struct rtos_task *task)
{
    const struct image_info *info = image_info(tasks->sink->image);
    uint8_t bytes[3 * 8 + 4];
    size_t size = 3 * info->address_size + 4;
    uint64_t block = tasks->hook ? rtos_read_word(&tasks->rtos, memory, tasks->hook) : 0;
    if (!block || block % 2 || !memory->read(memory->context, block, bytes, size))
        return false;
    struct cursor cursor = cursor_over(bytes, size, info->big_endian);
    uint64_t name = cursor_uint(&cursor, info->address_size);
    uint64_t bottom = cursor_uint(&cursor, info->address_size);
    uint64_t stack_size = cursor_uint(&cursor, info->address_size);
    *task = (struct rtos_task){.block = block,
                               .serial = cursor_u32(&cursor),
                               .stack_bottom = bottom,
                               .stack_top = bottom ? bottom + stack_size : 0};
    rtos_read_name(&tasks->rtos, memory, name, task->name);
    return true;
}

static bool is_same_task(const struct rtos_task *known, const struct rtos_task *found)
{
    return strcmp(known->name, found->name) == 0 && known->stack_bottom == found->stack_bottom &&
           (!known->serial || known->serial == found->serial);
}

static enum status add_task(struct tasks *tasks, const struct rtos_task *found, uint32_t *number,
                            struct error *err)
{
    char unnamed[RTOS_MAX_NAME + 1];
    snprintf(unnamed, sizeof unnamed, "task at 0x%" PRIx64, found->block);
    enum status status =
        sink_add_task(tasks->sink, found->name[0] ? found->name : unnamed, number, err);
    if (status == STATUS_OK &&
        (!vector_push(&tasks->known, ((struct known_task){*found, *number})) ||
         !map_put(&tasks->by_block, found->block, 0, (uint32_t)tasks->known.count - 1)))
        return error_no_memory(err);
    return status;
}

enum status tasks_read(struct tasks *tasks, const struct memory_reader *memory,
                       struct running_task *task, struct error *err)
{
    struct rtos_task found;
    *task = (struct running_task){0};
    if (!tasks ||
        !(rtos_read_task(&tasks->rtos, memory, &found) || read_hooked_task(tasks, memory, &found)))
        return STATUS_OK;
    task->stack_bottom = found.stack_bottom;
    task->stack_top = found.stack_top;

    uint32_t index = map_get(&tasks->by_block, found.block, 0);
    struct known_task *known = index == MAP_NONE ? NULL : &tasks->known.items[index];
    if (!known || !is_same_task(&known->description, &found))
        return tasks->known.count < MAX_TASKS ? add_task(tasks, &found, &task->number, err)
                                              : STATUS_OK;
    known->description.serial = found.serial;
    task->number = known->number;
    return STATUS_OK;
}
