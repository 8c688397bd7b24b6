#include "emulator/guest_tasks.h"

#include <string.h>

enum status guest_tasks_open(struct guest_tasks *tasks, struct sink *sink, struct error *err)
{
    *tasks = (struct guest_tasks){sink};
    enum status status = tasks_open(sink, 0, &tasks->tasks, err);
    if (status != STATUS_OK || !tasks_can_be_read(tasks->tasks))
        return status;
    struct task_places places = tasks_places(tasks->tasks);
    tasks->by_hook = places.is_hook;
    tasks->layout =
        (struct plugin_task_layout){places.pointer, places.state,        places.offset,
                                    places.size,    places.name_pointer, places.name_size};
    struct tasks *second;
    status = tasks_open(sink, 1, &second, err);
    if (status == STATUS_OK)
        tasks->layout.stride = tasks_places(second).pointer - places.pointer;
    tasks_close(second);
    return status;
}

void guest_tasks_close(struct guest_tasks *tasks)
{
    tasks_close(tasks->tasks);
    for (size_t i = 0; i < GUEST_TASKS_MAX_PIECES; i++)
        buffer_free(&tasks->pieces[i].bytes);
}

static bool is_root(void *context, uint64_t function)
{
    const struct guest_tasks *tasks = context;
    return tasks_is_root(tasks->tasks, function);
}

static enum status name_task(void *context, const uint64_t *addresses, size_t depth,
                             uint32_t *number, struct error *err)
{
    struct guest_tasks *tasks = context;
    struct running_task task = tasks->running[tasks->core];
    enum status status = tasks_name_by_stack(tasks->tasks, addresses, depth, &task, err);
    *number = task.number;
    return status;
}

static enum status rename_task(void *context, uint32_t earlier, struct error *err)
{
    struct guest_tasks *tasks = context;
    return tasks_join(tasks->tasks, &tasks->running[tasks->core], earlier, err);
}

struct flow_kernel guest_tasks_kernel(struct guest_tasks *tasks)
{
    return tasks->tasks ? (struct flow_kernel){tasks, is_root, name_task, rename_task}
                        : (struct flow_kernel){0};
}

enum status guest_tasks_lack_memory(struct guest_tasks *tasks, struct error *err)
{
    if (!tasks->layout.pointer)
        return STATUS_OK;
    tasks_stop_reading(tasks->tasks);
    return sink_warn(tasks->sink, err, "no-task-layout",
                     "this QEMU lets no plugin read memory, so tasks are named for their entry "
                     "functions, and the idle task counts as work");
}

enum status guest_tasks_add_memory(struct guest_tasks *tasks, uint64_t address, const uint8_t *data,
                                   size_t size, struct error *err)
{
    if (tasks->piece_count == GUEST_TASKS_MAX_PIECES)
        return STATUS_OK;
    struct buffer *bytes = &tasks->pieces[tasks->piece_count].bytes;
    tasks->pieces[tasks->piece_count++].address = address;
    buffer_truncate(bytes, 0);
    buffer_append(bytes, data, size);
    return buffer_status(bytes, err);
}

static bool read_piece(void *context, uint64_t address, void *data, size_t size)
{
    const struct guest_tasks *tasks = context;
    for (size_t i = 0; i < tasks->piece_count; i++) {
        const struct buffer *bytes = &tasks->pieces[i].bytes;
        uint64_t offset = address - tasks->pieces[i].address;
        if (offset < bytes->size && size <= bytes->size - offset) {
            memcpy(data, bytes->data + offset, size);
            return true;
        }
    }
    return false;
}

enum status guest_tasks_read(struct guest_tasks *tasks, struct flow_task *task, struct error *err)
{
    struct memory_reader memory = {.context = tasks, .read = read_piece};
    enum status status = tasks->tasks
                             ? tasks_read(tasks->tasks, &memory, &tasks->running[tasks->core], err)
                             : STATUS_OK;
    tasks->piece_count = 0;
    *task = (struct flow_task){tasks->running[tasks->core].number,
                               tasks->running[tasks->core].is_scheduler, tasks->by_hook};
    return status;
}
