/* Turns the numbers by which tasks go on the wire into the sink's tasks. */
#ifndef DECODE_STREAM_TASKS_H
#define DECODE_STREAM_TASKS_H

#include "base/map.h"
#include "base/vector.h"
#include "event/sink.h"

enum {
    /* Later tasks share one name, so that memory does not grow with the length of a run. */
    STREAM_MAX_TASKS = 65536,
};

struct stream_task {
    uint32_t task; /* In the sink; 0 until it is seen. */
    bool named;
};

/* All zeros knows none. */
struct stream_tasks {
    VECTOR(struct stream_task) by_number;
    struct map by_identity;
    /* The Nth task of a name is the same in every run. Names are the sink's own pointers. */
    struct map by_name;   /* From a name and N. */
    struct map namesakes; /* From a name, to how many have it in this run. */
    uint32_t last_task;
};

void stream_tasks_free(struct stream_tasks *tasks);
/* The target has started anew, and its numbers and identities with it. Tasks go on by name. */
void stream_tasks_restart(struct stream_tasks *tasks);
/* A task that is seen before its name, as after a late join, goes by its number until then. */
enum status stream_tasks_find(struct stream_tasks *tasks, struct sink *sink, uint32_t number,
                              uint32_t *task, struct error *err);
/* The task with that identity and name, which may be empty. Events and samples share it. */
enum status stream_tasks_identify(struct stream_tasks *tasks, struct sink *sink, uint32_t identity,
                                  const char *name, uint32_t *task, struct error *err);
/* Reads a task's record, from its first word on, in that version of the format. */
enum status stream_tasks_read(struct stream_tasks *tasks, struct sink *sink, unsigned version,
                              const uint32_t *record, struct error *err);

#endif
