/* What the host knows of each RTOS kernel. A kernel is one file here, and one row in kernels.c. */
#ifndef TARGET_RTOS_KERNEL_H
#define TARGET_RTOS_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rtos;
struct rtos_task;

/* The members of a task's control block. Any may be missing. */
enum task_member {
    TASK_NAME,     /* An array, or a pointer. */
    TASK_PRIORITY, /* Where the kernel keeps both, its own and not one that it has inherited. */
    TASK_STACK_BOTTOM,
    TASK_STACK_TOP,
    TASK_STACK_SIZE, /* In bytes. */
    TASK_ENTRY,
    TASK_SERIAL, /* Tells a task from earlier ones in the same block. */
    TASK_MEMBER_COUNT,
};

/* Where the pointer to the running task is. An array has an element for each core. */
struct kernel_variable {
    const char *symbol;
    /* Where the variable is a structure: its tag, and the path of the pointer. */
    const char *tag;
    const char *member;
    unsigned core; /* The only one that it serves, or 0 for any. */
};

/* An array of structures, by IRQ, through which the kernel calls handlers. */
struct kernel_irq_table {
    const char *symbol;
    unsigned words;   /* In a structure. */
    unsigned handler; /* The word that points to it. */
};

enum {
    KERNEL_MAX_VARIABLES = 3,
    KERNEL_MAX_ROOTS = 3,
};

/* Paths are those of image/types.h. */
struct kernel {
    const char *name;
    const char *source; /* For "compile ... with -g". */
    /* The first that the firmware has counts. They differ by version and configuration. */
    struct kernel_variable current[KERNEL_MAX_VARIABLES];
    /* Where those are structures: a symbol that shows the kernel even without DWARF. */
    const char *signature;

    /* Optional: a word, and whether its value says that `current` means something yet. */
    const char *state;
    bool (*has_started)(uint64_t state);
    const char *placeholder; /* Optional: a block that `current` points to while no task runs. */
    /* It has no idle task, and waits in its scheduler with a null `current`. */
    bool idles_without_task;
    /* Functions that no stack goes beyond, such as the one that calls every task's entry. */
    const char *roots[KERNEL_MAX_ROOTS];
    struct kernel_irq_table irq_table; /* Optional. */

    uint32_t stack_fill; /* The word that it may fill new stacks with, or 0. */

    const char *control_block; /* The structure's tag. */
    const char *members[TASK_MEMBER_COUNT];
    /* Corrects what the members gave, and tells the idle task. */
    void (*adjust)(const struct rtos *rtos, struct rtos_task *task);
};

/* Null past the last. */
const struct kernel *kernel_at(size_t index);

#endif
