/* Reads how much of each task's stack still holds the pattern that its kernel filled it with. */
#ifndef TARGET_RTOS_STACK_FILL_H
#define TARGET_RTOS_STACK_FILL_H

#include "event/sink.h"
#include "target/target.h"

/*
 * Sets `stack_unused` in the details of those tasks, where the pattern shows. The core is left
 * running if it was. Memory that the target refuses is passed over.
 */
enum status stack_fill_read(struct target *target, struct sink *sink, const uint32_t *tasks,
                            size_t count, struct error *err);

#endif
