/* Reads the running task out of a kernel's own data, through its symbols and DWARF. */
#ifndef TARGET_RTOS_RTOS_H
#define TARGET_RTOS_RTOS_H

#include "event/task_details.h"
#include "image/types.h"
#include "target/rtos/kernel.h"
#include "unwind/unwind.h"

enum {
    RTOS_MAX_NAME = 31
};

/* Each number is 0 where unknown. */
struct rtos_task {
    uint64_t
        block; /* The address of its control block; 0 for a kernel that idles without a task. */
    uint64_t serial;
    char name[RTOS_MAX_NAME + 1];
    uint64_t entry;
    struct task_details details;
};

/* A kernel as it is in one firmware. There is nothing to free. */
struct rtos {
    struct image *image;
    const struct kernel *kernel; /* Null where the firmware has none of the table. */
    uint64_t current; /* The address of the pointer to the running task; 0 if DWARF is lacking. */
    uint64_t state;   /* Its address; 0 once a task was seen to run. */
    uint64_t placeholder;             /* Its address, or 0. */
    uint64_t roots[KERNEL_MAX_ROOTS]; /* Their addresses, or 0. */
    struct image_member members[TASK_MEMBER_COUNT];
};

/* Fails only for want of memory. */
enum status rtos_find(struct rtos *rtos, struct image *image, unsigned core, struct error *err);
/* Makes a few small reads. False where no task runs, or it cannot be read. */
bool rtos_read_task(struct rtos *rtos, const struct memory_reader *memory, struct rtos_task *task);

/* These two need no kernel. They give 0 and "" for what cannot be read. */
uint64_t rtos_read_word(const struct rtos *rtos, const struct memory_reader *memory,
                        uint64_t address);
void rtos_read_name(const struct rtos *rtos, const struct memory_reader *memory, uint64_t address,
                    char name[RTOS_MAX_NAME + 1]);

#endif
