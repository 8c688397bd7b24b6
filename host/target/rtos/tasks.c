#include "target/rtos/tasks.h"

#include "base/cursor.h"
#include "image/types.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_NAME = 31,
    MAX_BLOCK_PART = 512,
    /* More come only from garbage, or from tasks that are made without end; they count as none. */
    MAX_TASKS = 65536,
};

/* What tells a task from the others that have used its control block. */
struct description {
    char name[MAX_NAME + 1];
    uint64_t serial; /* 0 where the RTOS has given none. */
    struct running_task task;
};

/* The members of FreeRTOS's control block. The last two depend on its configuration. */
enum {
    FREERTOS_NAME,
    FREERTOS_STACK,
    FREERTOS_STACK_END,
    FREERTOS_SERIAL,
    FREERTOS_MEMBERS,
};

struct tasks {
    struct image *image;
    struct sink *sink;
    unsigned word_size;
    bool big_endian;

    uint64_t hook;     /* The address of the runtime's pointer to the current task, or 0. */
    uint64_t freertos; /* The same for FreeRTOS. */
    uint64_t started;  /* Of its flag that the scheduler runs; 0 once that was seen set. */
    struct image_member members[FREERTOS_MEMBERS];
    uint64_t part_start; /* The part of the control block that holds those members. */
    uint64_t part_end;

    VECTOR(struct description) known;
    struct map by_block;
};

static bool find_freertos(struct tasks *tasks, unsigned core)
{
    struct image_symbol symbol;
    uint64_t offset = (uint64_t)core * tasks->word_size;
    if (image_find_symbol(tasks->image, "pxCurrentTCBs", &symbol) ||
        image_find_symbol(tasks->image, "pxCurrentTCB", &symbol))
        tasks->freertos = symbol.address + (offset < symbol.size ? offset : 0);
    if (image_find_symbol(tasks->image, "xSchedulerRunning", &symbol))
        tasks->started = symbol.address;
    return tasks->freertos != 0;
}

static enum status learn_freertos_layout(struct tasks *tasks, struct error *err)
{
    static const char *const names[] = {"pcTaskName", "pxStack", "pxEndOfStack", "uxTCBNumber"};
    for (size_t i = 0; i < FREERTOS_MEMBERS; i++)
        tasks->members[i].name = names[i];
    enum status status = image_find_members(tasks->image, "tskTaskControlBlock", tasks->members,
                                            FREERTOS_MEMBERS, err);
    if (status != STATUS_OK)
        return status;

    tasks->part_start = UINT64_MAX;
    for (struct image_member *at = tasks->members; at < tasks->members + FREERTOS_MEMBERS; at++) {
        uint64_t most = at == &tasks->members[FREERTOS_NAME] ? MAX_NAME : tasks->word_size;
        at->size = at->size < most ? at->size : most;
        if (at->size && at->offset < tasks->part_start)
            tasks->part_start = at->offset;
        if (at->size && at->offset + at->size > tasks->part_end)
            tasks->part_end = at->offset + at->size;
    }
    if (tasks->members[FREERTOS_NAME].size && tasks->part_end - tasks->part_start <= MAX_BLOCK_PART)
        return STATUS_OK;
    tasks->freertos = 0;
    return sink_warn(tasks->sink, err, "no-task-layout",
                     "%s has FreeRTOS, but no debug information on its task control block, so "
                     "samples are not split by task; compile tasks.c with -g",
                     image_info(tasks->image)->path);
}

enum status tasks_open(struct sink *sink, unsigned core, struct tasks **tasks, struct error *err)
{
    struct image *image = sink->image;
    const struct image_info *info = image_info(image);
    struct tasks found = {image, sink, info->address_size, info->big_endian};
    struct image_symbol symbol;
    *tasks = NULL;
    if (image_find_symbol(image, "fwprof_current_task", &symbol))
        found.hook = symbol.address;
    enum status status =
        find_freertos(&found, core) ? learn_freertos_layout(&found, err) : STATUS_OK;
    if (status != STATUS_OK || (!found.hook && !found.freertos))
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

/* 0 where it cannot be read. */
static uint64_t read_word(const struct tasks *tasks, const struct memory_reader *memory,
                          uint64_t address)
{
    uint8_t bytes[8];
    bool read = memory->read(memory->context, address, bytes, tasks->word_size);
    return read ? bytes_load(bytes, tasks->word_size, tasks->big_endian) : 0;
}

static void read_name(const struct tasks *tasks, const struct memory_reader *memory,
                      uint64_t address, char *name)
{
    /* A constant costs no time with the core stopped. Any other may end at the edge of memory. */
    bool constant = image_is_constant(tasks->image, address);
    if (!constant && memory->read(memory->context, address, name, MAX_NAME))
        return;
    memset(name, 0, MAX_NAME);
    for (size_t i = 0; i < MAX_NAME && (!i || name[i - 1]); i++) {
        const uint8_t *byte = constant ? image_bytes(tasks->image, address + i, 1) : NULL;
        if (byte)
            name[i] = (char)*byte;
        else if (!memory->read(memory->context, address + i, &name[i], 1))
            name[i] = '\0';
    }
}

/* The block is a struct fwprof_task. Gives its address, or 0. */
static uint64_t describe_hooked(const struct tasks *tasks, const struct memory_reader *memory,
                                struct description *found)
{
    uint8_t bytes[3 * 8 + 4];
    size_t size = 3 * tasks->word_size + 4;
    uint64_t block = tasks->hook ? read_word(tasks, memory, tasks->hook) : 0;
    if (!block || block % 2 || !memory->read(memory->context, block, bytes, size))
        return 0;
    struct cursor cursor = cursor_over(bytes, size, tasks->big_endian);
    uint64_t name = cursor_uint(&cursor, tasks->word_size);
    uint64_t bottom = cursor_uint(&cursor, tasks->word_size);
    uint64_t stack_size = cursor_uint(&cursor, tasks->word_size);
    found->task = (struct running_task){0, bottom, bottom ? bottom + stack_size : 0};
    found->serial = cursor_u32(&cursor);
    if (name)
        read_name(tasks, memory, name, found->name);
    return block;
}

static uint64_t member_value(const struct tasks *tasks, const uint8_t *part, unsigned which)
{
    const struct image_member *member = &tasks->members[which];
    return member->size ? bytes_load(part + (member->offset - tasks->part_start), member->size,
                                     tasks->big_endian)
                        : 0;
}

static uint64_t describe_freertos(struct tasks *tasks, const struct memory_reader *memory,
                                  struct description *found)
{
    /* Its pointer is set as soon as a task is created, while main still runs. */
    if (!tasks->freertos || (tasks->started && !read_word(tasks, memory, tasks->started)))
        return 0;
    tasks->started = 0;

    uint8_t part[MAX_BLOCK_PART];
    uint64_t block = read_word(tasks, memory, tasks->freertos);
    if (!block || block % 2 ||
        !memory->read(memory->context, block + tasks->part_start, part,
                      tasks->part_end - tasks->part_start))
        return 0;
    const struct image_member *name = &tasks->members[FREERTOS_NAME];
    memcpy(found->name, part + (name->offset - tasks->part_start), name->size);
    uint64_t last = member_value(tasks, part, FREERTOS_STACK_END);
    found->task = (struct running_task){0, member_value(tasks, part, FREERTOS_STACK),
                                        last ? last + tasks->word_size : 0};
    found->serial = member_value(tasks, part, FREERTOS_SERIAL);
    return block;
}

static bool is_same_task(const struct description *known, const struct description *found)
{
    return strcmp(known->name, found->name) == 0 &&
           known->task.stack_bottom == found->task.stack_bottom &&
           (!known->serial || known->serial == found->serial);
}

static enum status add_task(struct tasks *tasks, uint64_t block, struct description *found,
                            struct error *err)
{
    char unnamed[MAX_NAME + 1];
    snprintf(unnamed, sizeof unnamed, "task at 0x%" PRIx64, block);
    enum status status = sink_add_task(tasks->sink, found->name[0] ? found->name : unnamed,
                                       &found->task.number, err);
    if (status == STATUS_OK &&
        (!vector_push(&tasks->known, *found) ||
         !map_put(&tasks->by_block, block, 0, (uint32_t)tasks->known.count - 1)))
        return error_no_memory(err);
    return status;
}

enum status tasks_read(struct tasks *tasks, const struct memory_reader *memory,
                       struct running_task *task, struct error *err)
{
    struct description found = {0};
    *task = found.task;
    uint64_t block = tasks ? describe_freertos(tasks, memory, &found) : 0;
    if (!block && (!tasks || !(block = describe_hooked(tasks, memory, &found))))
        return STATUS_OK;

    uint32_t index = map_get(&tasks->by_block, block, 0);
    struct description *known = index == MAP_NONE ? NULL : &tasks->known.items[index];
    enum status status = STATUS_OK;
    if (known && is_same_task(known, &found)) {
        known->serial = found.serial;
        found.task.number = known->task.number;
    } else if (tasks->known.count < MAX_TASKS) {
        status = add_task(tasks, block, &found, err);
    }
    *task = found.task;
    return status;
}
