/* Names a guest's tasks, from the pieces of its memory that the plugin sends at each switch. */
#ifndef EMULATOR_GUEST_TASKS_H
#define EMULATOR_GUEST_TASKS_H

#include "base/buffer.h"
#include "emulator/plugin_protocol.h"
#include "flow/flow.h"
#include "target/rtos/tasks.h"

enum {
    GUEST_TASKS_MAX_PIECES = 4
};

/* All zeros is one that knows no tasks. */
struct guest_tasks {
    struct sink *sink;
    struct tasks *tasks;
    struct plugin_task_layout layout; /* For the plugin. */
    bool by_hook;
    struct running_task running[UINT8_MAX + 1];
    uint8_t core; /* That runs. The caller sets it. */
    struct {
        uint64_t address;
        struct buffer bytes;
    } pieces[GUEST_TASKS_MAX_PIECES];
    size_t piece_count;
};

/* Close it after a failure too. */
enum status guest_tasks_open(struct guest_tasks *tasks, struct sink *sink, struct error *err);
void guest_tasks_close(struct guest_tasks *tasks);
/* It points at `tasks`. */
struct flow_kernel guest_tasks_kernel(struct guest_tasks *tasks);
/* The plugin will send nothing, so tasks are named for their entry functions. */
enum status guest_tasks_lack_memory(struct guest_tasks *tasks, struct error *err);

enum status guest_tasks_add_memory(struct guest_tasks *tasks, uint64_t address, const uint8_t *data,
                                   size_t size, struct error *err);
/* Reads the running task from the pieces, and forgets them. */
enum status guest_tasks_read(struct guest_tasks *tasks, struct flow_task *task, struct error *err);

#endif
