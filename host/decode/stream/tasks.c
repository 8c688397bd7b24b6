#include "decode/stream/tasks.h"

#include "decode/stream/frames/framing.h"
#include "image/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct task_name {
    char text[FWPROF_MAX_TASK_NAME + 2];
};

void stream_tasks_free(struct stream_tasks *tasks)
{
    vector_free(&tasks->by_number);
    map_free(&tasks->by_identity);
    map_free(&tasks->by_name);
    map_free(&tasks->namesakes);
}

void stream_tasks_restart(struct stream_tasks *tasks)
{
    tasks->by_number.count = 0;
    map_free(&tasks->by_identity);
    map_free(&tasks->namesakes);
}

static struct task_name name_of(uint32_t number, const uint32_t *words, size_t count)
{
    struct task_name name = {{0}};
    size_t most = sizeof name.text / 4;
    frame_words_to_bytes(words, count < most ? count : most, false, (uint8_t *)name.text);
    if (!name.text[0])
        snprintf(name.text, sizeof name.text, "task %" PRIu32, number);
    return name;
}

/* Gives the task that an earlier run had in this one's place. Failing that, `*task` takes the
 * place, or a new task if it is 0. */
static enum status continue_task(struct stream_tasks *tasks, struct sink *sink, const char *name,
                                 uint32_t *task, struct error *err)
{
    name = strings_keep(sink->strings, name);
    uint32_t count = map_get(&tasks->namesakes, (uintptr_t)name, 0);
    count = count == MAP_NONE ? 0 : count;
    if (!name || !map_put(&tasks->namesakes, (uintptr_t)name, 0, count + 1))
        return error_no_memory(err);
    uint32_t earlier = map_get(&tasks->by_name, (uintptr_t)name, count);
    if (earlier != MAP_NONE && sink->tasks->items[earlier] == name) {
        *task = earlier;
        return STATUS_OK;
    }
    if (!*task && sink_add_task(sink, name, task, err) != STATUS_OK)
        return STATUS_FAILED;
    return map_put(&tasks->by_name, (uintptr_t)name, count, *task) ? STATUS_OK
                                                                   : error_no_memory(err);
}

/* `identity` is 0 where unknown. Several cores share their tasks by it, and so do their runs. */
static enum status new_task(struct stream_tasks *tasks, struct sink *sink, uint32_t identity,
                            const char *name, struct stream_task *slot, struct error *err)
{
    enum status status = STATUS_OK;
    slot->task = 0;
    if (sink->tasks->count < STREAM_MAX_TASKS)
        return identity && sink->whole ? cores_add_task(sink, identity, name, &slot->task, err)
                                       : continue_task(tasks, sink, name, &slot->task, err);
    if (!tasks->last_task)
        status = sink_add_task(sink, "[later tasks]", &tasks->last_task, err);
    slot->task = tasks->last_task;
    return status;
}

static struct stream_task *slot_of(struct stream_tasks *tasks, uint32_t number)
{
    if (number >= tasks->by_number.count && !vector_resize(&tasks->by_number, (size_t)number + 1))
        return NULL;
    return &tasks->by_number.items[number];
}

enum status stream_tasks_find(struct stream_tasks *tasks, struct sink *sink, uint32_t number,
                              uint32_t *task, struct error *err)
{
    struct stream_task *slot = slot_of(tasks, number);
    if (!slot)
        return error_no_memory(err);
    enum status status = STATUS_OK;
    if (!slot->task) {
        struct task_name name = name_of(number, NULL, 0);
        status = new_task(tasks, sink, 0,
                          number == FWPROF_UNNAMED_TASK ? "[unnamed task]" : name.text, slot, err);
    }
    *task = slot->task;
    return status;
}

/* Gives the slot a task of that name: a new one, unless it has been waiting for the name. */
static enum status name_slot(struct stream_tasks *tasks, struct sink *sink, uint32_t identity,
                             const char *name, struct stream_task *slot, struct error *err)
{
    bool waiting = slot->task && !slot->named;
    slot->named = true;
    if (!waiting)
        return new_task(tasks, sink, identity, name, slot, err);
    if (slot->task == tasks->last_task)
        return STATUS_OK;
    enum status status = sink_rename_task(sink, slot->task, name, err);
    if (status != STATUS_OK)
        return status;
    return identity && sink->whole ? cores_share_task(sink, identity, &slot->task, err)
                                   : continue_task(tasks, sink, name, &slot->task, err);
}

static bool has_name(const struct stream_tasks *tasks, const struct sink *sink, uint32_t task,
                     const char *name)
{
    return task == tasks->last_task || strcmp(sink->tasks->items[task], name) == 0;
}

enum status stream_tasks_identify(struct stream_tasks *tasks, struct sink *sink, uint32_t identity,
                                  const char *name, uint32_t *task, struct error *err)
{
    *task = map_get(&tasks->by_identity, identity, 0);
    if (*task != MAP_NONE && (!name[0] || has_name(tasks, sink, *task, name)))
        return STATUS_OK;
    struct stream_task slot = {0};
    if (new_task(tasks, sink, identity, name[0] ? name : name_of(identity, NULL, 0).text, &slot,
                 err) != STATUS_OK)
        return STATUS_FAILED;
    *task = slot.task;
    if (slot.task != tasks->last_task && !map_put(&tasks->by_identity, identity, 0, slot.task))
        return error_no_memory(err);
    return STATUS_OK;
}

/* Only events say which task is idle. With several cores, a number follows FreeRTOS's name. */
static bool note_idle(struct sink *sink, uint32_t task, const char *name)
{
    struct image_symbol adapter;
    bool is_idle = strncmp(name, "IDLE", 4) == 0 && !name[4 + strspn(name + 4, "0123456789")]
                       ? image_find_symbol(sink->image, "fwprof_freertos", &adapter)
                       : strcmp(name, "idle") == 0 &&
                             image_find_symbol(sink->image, "fwprof_zephyr_threads", &adapter);
    struct task_details details = task_details_of(sink->task_details, task);
    details.is_idle = true;
    return !is_idle || task_details_set(sink->task_details, task, details);
}

enum status stream_tasks_read(struct stream_tasks *tasks, struct sink *sink, unsigned version,
                              const uint32_t *record, struct error *err)
{
    size_t count = record[0] >> 16;
    size_t before_name = version == 1 ? 1 : 2;
    if (count < before_name)
        return STATUS_OK;
    uint32_t number = record[1] >> FWPROF_CONTEXT_TASK_SHIFT;
    struct task_name name = name_of(number, record + 1 + before_name, count - before_name);
    struct stream_task *slot = slot_of(tasks, number);
    if (!slot)
        return error_no_memory(err);
    if (version == 1) {
        bool first = record[0] >> 8 & 1;
        if (slot->named && !first && has_name(tasks, sink, slot->task, name.text))
            return STATUS_OK;
        return name_slot(tasks, sink, 0, name.text, slot, err);
    }

    /* A task with no name goes by its first number. */
    bool nameless = count == before_name || (record[3] & 0xff) == 0;
    uint32_t known = map_get(&tasks->by_identity, record[2], 0);
    if (known != MAP_NONE && (nameless || has_name(tasks, sink, known, name.text))) {
        enum status status = STATUS_OK;
        if (slot->task && !slot->named)
            status = name_slot(tasks, sink, 0, name.text, slot, err);
        *slot = (struct stream_task){known, true};
        return status;
    }
    if (name_slot(tasks, sink, record[2], name.text, slot, err) != STATUS_OK)
        return STATUS_FAILED;
    if (slot->task != tasks->last_task &&
        (!map_put(&tasks->by_identity, record[2], 0, slot->task) ||
         !note_idle(sink, slot->task, name.text)))
        return error_no_memory(err);
    return STATUS_OK;
}
