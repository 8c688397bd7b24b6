/*
 * The system calls of FreeRTOS's MPU ports for Cortex-M, with version 2 of their wrappers. A stub
 * traps, and the handler resumes the task in the kernel's function, on another stack. That function
 * returns into an exit, which traps again, and the handler resumes the task in the stub's caller.
 * Addresses of code are the module's own.
 */
#ifndef UNWIND_SYSTEM_CALLS_H
#define UNWIND_SYSTEM_CALLS_H

#include "unwind/rule.h"
#include "unwind/unwind.h"

enum {
    SYSTEM_CALL_TRAP_SIZE = 2,
    SYSTEM_CALL_INTERRUPT = 11,
};

/* What the function at that address is. */
enum system_call_part system_call_part_at(const struct module *module, uint64_t address);
/* Whether the instruction there is the trap of a stub, or of the exit. */
bool system_call_traps_at(const struct module *module, uint64_t address);
/* The kernel's function for a stub's trap, where a privileged task goes without it; or 0. */
uint64_t system_call_service(const struct module *module, uint64_t trap);

/* Either is 0 where the kernel has not stored it yet, or a sample has left it out. */
struct system_caller {
    uint64_t sp;
    uint64_t return_address;
};

/* False unless `sp` is at the top of a system call's stack. */
bool system_call_find_caller(const struct image_info *info, const struct memory_reader *memory,
                             uint64_t sp, struct system_caller *caller);

#endif
