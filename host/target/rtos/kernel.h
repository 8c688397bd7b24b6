/* What the host knows of each RTOS kernel. A kernel is one file here, and one row in kernels.c. */
#ifndef TARGET_RTOS_KERNEL_H
#define TARGET_RTOS_KERNEL_H

#include <stdbool.h>
#include <stddef.h>

struct rtos;
struct rtos_task;

/* The members of a task's control block. Any may be missing. */
enum task_member {
    TASK_NAME, /* An array, or a pointer. */
    TASK_STACK_BOTTOM,
    TASK_STACK_TOP,
    TASK_SERIAL, /* Tells a task from earlier ones in the same block. */
    TASK_MEMBER_COUNT,
};

/* Where the pointer to the running task is. An array has an element for each core. */
struct kernel_variable {
    const char *symbol;
};

enum {
    KERNEL_MAX_VARIABLES = 3
};

struct kernel {
    const char *name;
    const char *source; /* For "compile ... with -g". */
    /* The first that the firmware has counts. They differ by version and configuration. */
    struct kernel_variable current[KERNEL_MAX_VARIABLES];
    /* Optional: a word that is 0 for as long as `current` means nothing. */
    const char *started_flag;

    const char *control_block;              /* The structure's tag. */
    const char *members[TASK_MEMBER_COUNT]; /* As paths of image/types.h. */
    /* Optional: corrects what the members gave. */
    void (*adjust)(const struct rtos *rtos, struct rtos_task *task);
};

/* Null past the last. */
const struct kernel *kernel_at(size_t index);

#endif
