#include "target/rtos/stack_fill.h"

#include "base/cursor.h"
#include "target/rtos/rtos.h"

enum {
    WORD = 4,
    CHUNK = 256, /* Where reading stops the core, no stop is longer than this takes. */
    LARGEST_STACK = 1024 * 1024,
    GUARD_WORDS = 1,       /* A kernel may put a sentinel of its own at the very bottom. */
    CONVINCING_BYTES = 16, /* Fewer may match by chance. */
};

/* A deleted task's stack may have gone to a later one. */
static bool was_reused(const struct task_details_list *list, uint32_t task)
{
    struct task_details own = list->items[task];
    for (size_t i = task + 1; i < list->count; i++) {
        struct task_details later = list->items[i];
        if (later.stack_bottom == own.stack_bottom ||
            (later.stack_bottom < own.stack_top && own.stack_bottom < later.stack_top))
            return true;
    }
    return false;
}

/* `*unused` stays negative where the memory cannot be read. */
static enum status measure(struct target *target, uint32_t fill, struct task_details task,
                           int64_t *unused, struct error *err)
{
    uint64_t start = (task.stack_bottom + WORD - 1) / WORD * WORD;
    uint64_t end = task.stack_top ? task.stack_top / WORD * WORD : start + LARGEST_STACK;
    bool big_endian = image_info(target->image)->big_endian;
    uint8_t bytes[CHUNK];
    for (uint64_t at = start; at < end && at - start < LARGEST_STACK; at += CHUNK) {
        size_t size = end - at < CHUNK ? (size_t)(end - at) : CHUNK;
        enum status status = target_read(target, at, bytes, size, err);
        if (status != STATUS_OK && target->link->broken)
            return status;
        enum status released = target_release(target, err);
        if (status != STATUS_OK || released != STATUS_OK)
            return released;
        for (size_t i = 0; i < size; i += WORD) {
            bool is_guard = at + i < start + (uint64_t)GUARD_WORDS * WORD;
            if (bytes_load(bytes + i, WORD, big_endian) == fill)
                *unused = (int64_t)(at + i + WORD - task.stack_bottom);
            else if (!is_guard)
                return STATUS_OK;
            else
                *unused = 0;
        }
    }
    return STATUS_OK;
}

enum status stack_fill_read(struct target *target, struct sink *sink, const uint32_t *tasks,
                            size_t count, struct error *err)
{
    struct rtos rtos;
    enum status status = rtos_find(&rtos, target->image, target->core, err);
    if (status != STATUS_OK || !rtos.kernel || !rtos.kernel->stack_fill)
        return status;
    size_t filled = 0;
    size_t doubtful = 0;
    struct task_details *fullest = NULL;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        struct task_details *task = &sink->task_details->items[tasks[i]];
        int64_t unused = -1;
        if (!was_reused(sink->task_details, tasks[i]))
            status = measure(target, rtos.kernel->stack_fill, *task, &unused, err);
        task->stack_unused = unused > 0 ? (uint32_t)unused : 0;
        task->has_stack_unused = unused >= CONVINCING_BYTES;
        filled += task->has_stack_unused;
        if (unused >= 0 && !task->has_stack_unused) {
            fullest = task;
            doubtful++;
        }
    }
    /* No pattern may mean that the kernel wrote none; but not if the other tasks have theirs. */
    if (doubtful == 1 && filled > 1)
        fullest->has_stack_unused = true;
    return status;
}
