/* What tells the outermost function of a task, from the code alone; for this folder alone. */
#ifndef UNWIND_TASK_ROOTS_H
#define UNWIND_TASK_ROOTS_H

#include "unwind/rule.h"

/* Adds each address that an instruction of the image calls. False when memory runs out. */
bool task_roots_find_callees(struct image *image, struct map *callees);
/* Whether no path leads from its entry to a return. False when memory runs out. */
bool task_roots_never_returns(struct image *image, uint64_t function, bool *answer);

#endif
