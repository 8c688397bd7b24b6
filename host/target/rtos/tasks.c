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
    bool is_unnamed;
};

struct tasks {
    struct sink *sink;
    struct rtos rtos;
    uint64_t hook; /* The address of the runtime's pointer to the current task, or 0. */
    VECTOR(struct known_task) known;
    struct map by_block;
    struct map by_entry; /* The numbers of tasks that are known only by their entry functions. */
};

static enum status warn_of_no_layout(struct sink *sink, const struct kernel *kernel,
                                     struct error *err)
{
    const struct image_info *info = image_info(sink->image);
    struct error remedy = {"see the warning on its debug information"};
    if (!info->debug_problem)
        error_write(&remedy, "compile %s with -g, and not -g1", kernel->source);
    return sink_warn(sink, err, "no-task-layout",
                     "%s has %s, but no debug information on its task control block, so "
                     "samples are not split by task; %s",
                     info->path, kernel->name, remedy.text);
}

enum status tasks_open(struct sink *sink, unsigned core, struct tasks **tasks, struct error *err)
{
    struct tasks found = {sink};
    struct image_symbol symbol;
    uint64_t offset = (uint64_t)core * image_info(sink->image)->address_size;
    *tasks = NULL;
    if (image_find_symbol(sink->image, "fwprof_current_task", &symbol))
        found.hook = symbol.address + (offset < symbol.size ? offset : 0);
    enum status status = rtos_find(&found.rtos, sink->image, core, err);
    /* The runtime's adapter for a kernel leaves the hook at the task of some earlier sample. */
    if (found.rtos.kernel && image_find_symbol(sink->image, "fwprof_kernel_task", &symbol))
        found.hook = 0;
    const struct kernel *kernel = found.rtos.kernel;
    if (status == STATUS_OK && kernel && !found.rtos.current)
        status = warn_of_no_layout(sink, kernel, err);
    if (status != STATUS_OK)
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
    map_free(&tasks->by_entry);
    free(tasks);
}

bool tasks_can_be_read(const struct tasks *tasks)
{
    return tasks->hook || tasks->rtos.current;
}

void tasks_stop_reading(struct tasks *tasks)
{
    tasks->hook = tasks->rtos.current = 0;
}

/* Of the part of a struct fwprof_task that is read. */
static size_t hooked_size(const struct tasks *tasks)
{
    return 3 * image_info(tasks->sink->image)->address_size + 4;
}

struct task_places tasks_places(const struct tasks *tasks)
{
    const struct rtos *rtos = &tasks->rtos;
    if (!rtos->current)
        return (struct task_places){tasks->hook, .size = hooked_size(tasks),
                                    .name_size = RTOS_MAX_NAME, .is_hook = true};
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    for (const struct image_member *at = rtos->members; at < rtos->members + TASK_MEMBER_COUNT;
         at++) {
        start = at->size && at->offset < start ? at->offset : start;
        end = at->size && at->offset + at->size > end ? at->offset + at->size : end;
    }
    const struct image_member *name = &rtos->members[TASK_NAME];
    return (struct task_places){rtos->current,   rtos->state,
                                end ? start : 0, end ? end - start : 0,
                                name->offset,    name->size && !name->is_array ? RTOS_MAX_NAME : 0};
}

/* The block is a struct fwprof_task. */
static bool read_hooked_task(const struct tasks *tasks, const struct memory_reader *memory,
                             struct rtos_task *task)
{
    const struct image_info *info = image_info(tasks->sink->image);
    uint8_t bytes[3 * 8 + 4];
    size_t size = hooked_size(tasks);
    uint64_t block = tasks->hook ? rtos_read_word(&tasks->rtos, memory, tasks->hook) : 0;
    if (!block || block % 2 || !memory->read(memory->context, block, bytes, size))
        return false;
    struct cursor cursor = cursor_over(bytes, size, info->big_endian);
    uint64_t name = cursor_uint(&cursor, info->address_size);
    uint64_t bottom = cursor_uint(&cursor, info->address_size);
    uint64_t stack_size = cursor_uint(&cursor, info->address_size);
    *task = (struct rtos_task){.block = block,
                               .serial = cursor_u32(&cursor),
                               .details.stack_bottom = bottom,
                               .details.stack_top = bottom ? bottom + stack_size : 0};
    rtos_read_name(&tasks->rtos, memory, name, task->name);
    return true;
}

static bool is_same_task(const struct rtos_task *known, const struct rtos_task *found)
{
    return strcmp(known->name, found->name) == 0 &&
           known->details.stack_bottom == found->details.stack_bottom &&
           known->entry == found->entry && (!known->serial || known->serial == found->serial);
}

/* Null where no function is there. */
static enum status name_function(const struct tasks *tasks, uint64_t address, const char **name,
                                 struct error *err)
{
    struct image_place place = {0};
    enum status status =
        address ? image_resolve(tasks->sink->image, address, &place, err) : STATUS_OK;
    *name = status == STATUS_OK && place.depth ? place.levels[place.depth - 1].name : NULL;
    return status;
}

static enum status add_task(struct tasks *tasks, const struct rtos_task *found, struct error *err)
{
    struct known_task task = {*found};
    const char *name = found->name;
    enum status status = *name ? STATUS_OK : name_function(tasks, found->entry, &name, err);
    char address[RTOS_MAX_NAME + 1];
    snprintf(address, sizeof address, "task at 0x%" PRIx64, found->block);
    task.is_unnamed = !name;
    if (status == STATUS_OK)
        status = cores_add_task(tasks->sink, found->block ^ found->serial << 32,
                                name ? name : address, &task.number, err);
    if (status == STATUS_OK &&
        (!task_details_set(tasks->sink->task_details, task.number, found->details) ||
         !vector_push(&tasks->known, task) ||
         !map_put(&tasks->by_block, found->block, 0, (uint32_t)tasks->known.count - 1)))
        return error_no_memory(err);
    return status;
}

enum status tasks_read(struct tasks *tasks, const struct memory_reader *memory,
                       struct running_task *task, struct error *err)
{
    struct rtos_task found;
    *task = (struct running_task){0};
    if (!rtos_read_task(&tasks->rtos, memory, &found) && !read_hooked_task(tasks, memory, &found))
        return STATUS_OK;
    *task = (struct running_task){0, found.details, found.entry, .is_scheduler = !found.block};

    uint32_t index = map_get(&tasks->by_block, found.block, 0);
    if (index == MAP_NONE || !is_same_task(&tasks->known.items[index].description, &found)) {
        if (tasks->known.count == MAX_TASKS)
            return STATUS_OK;
        index = (uint32_t)tasks->known.count;
        if (add_task(tasks, &found, err) != STATUS_OK)
            return STATUS_FAILED;
    }
    struct known_task *known = &tasks->known.items[index];
    known->description.serial = found.serial;
    task->number = known->number;
    task->is_unnamed = known->is_unnamed;
    return STATUS_OK;
}

enum status tasks_join(struct tasks *tasks, struct running_task *task, uint32_t earlier,
                       struct error *err)
{
    struct sink *sink = tasks->sink;
    uint32_t later = task->number;
    for (size_t i = 0; i < tasks->known.count; i++) {
        if (tasks->known.items[i].number == later)
            tasks->known.items[i].number = earlier;
    }
    task->number = earlier;
    if (!task_details_set(sink->task_details, earlier, task->details))
        return error_no_memory(err);
    return task->is_unnamed ? STATUS_OK
                            : sink_rename_task(sink, earlier, sink->tasks->items[later], err);
}

bool tasks_is_root(const struct tasks *tasks, uint64_t function)
{
    for (size_t i = 0; i < KERNEL_MAX_ROOTS; i++)
        if (function && tasks->rtos.roots[i] == function)
            return true;
    return false;
}

void tasks_trim_stack(const struct tasks *tasks, const struct running_task *task,
                      struct unwind_result *stack)
{
    for (size_t depth = 1; tasks->rtos.current && depth <= stack->depth; depth++) {
        struct image_symbol function = {0};
        image_function_at(tasks->sink->image, stack->addresses[depth - 1], &function);
        if (tasks_is_root(tasks, function.address)) {
            stack->depth = depth;
            stack->end = UNWIND_COMPLETE;
            stack->is_task = true;
            /* A scheduler may resume a task as a handler does. */
            if (stack->handler_depth >= depth)
                stack->handler_depth = 0;
        } else if (function.address && function.address == task->entry &&
                   depth > stack->handler_depth) {
            stack->end = UNWIND_COMPLETE;
        }
    }
}

static enum status name_known_task(struct tasks *tasks, uint32_t number, const char *name,
                                   struct error *err)
{
    for (size_t i = 0; i < tasks->known.count; i++)
        tasks->known.items[i].is_unnamed &= tasks->known.items[i].number != number;
    return sink_rename_task(tasks->sink, number, name, err);
}

enum status tasks_name_by_stack(struct tasks *tasks, const uint64_t *addresses, size_t depth,
                                struct running_task *task, struct error *err)
{
    if (tasks_can_be_read(tasks) && !task->is_unnamed)
        return STATUS_OK;
    uint64_t entry = unwind_task_entry(tasks->sink->image, addresses, depth);
    if (map_get(&tasks->by_entry, entry, 0) != MAP_NONE) {
        task->number = map_get(&tasks->by_entry, entry, 0);
        return STATUS_OK;
    }
    const char *name;
    enum status status = name_function(tasks, tasks_is_root(tasks, entry) ? 0 : entry, &name, err);
    if (!name)
        return status;
    if (task->is_unnamed)
        return name_known_task(tasks, task->number, name, err);
    status = cores_add_task(tasks->sink, entry, name, &task->number, err);
    return status != STATUS_OK || map_put(&tasks->by_entry, entry, 0, task->number)
               ? status
               : error_no_memory(err);
}
