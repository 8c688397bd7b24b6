/* For a kernel whose system calls run on a stack of their own. Others link none of this. */
#ifndef FWPROF_SYSTEM_CALLS_H
#define FWPROF_SYSTEM_CALLS_H

#include "sampler.h"

struct stack;

/* The adapter's, if it has one. False, having done nothing, unless the stack is a system call's. */
bool fwprof_put_system_call(const struct stack *stack, const struct fwprof_registers *registers);
/* For that: writes the stack, and then the current task's own from `caller_sp`. */
void fwprof_stacks_put_call(const struct stack *stack, const struct fwprof_registers *registers,
                            uintptr_t caller_sp);

#endif
