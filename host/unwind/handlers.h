/* The way out of a handler, on a CPU that has cpu/traps.h; for this folder alone. */
#ifndef UNWIND_HANDLERS_H
#define UNWIND_HANDLERS_H

#include "cpu/traps.h"
#include "unwind/rule.h"
#include "unwind/unwind.h"

/*
 * Whether the function is assembly that enters or leaves a trap, though it need not hold the
 * instruction that returns. False when memory runs out.
 */
bool handler_is_part(struct module *module, const struct module_function *function, bool *answer);

/* Where the instruction jumps to without fail, as one of a vector table does; or 0. */
uint64_t handler_vector_target(const struct module *module, uint64_t address);

struct handler_result {
    enum {
        HANDLER_LOST,
        HANDLER_TRAP_RETURN,
        HANDLER_PLAIN_RETURN, /* As a task switch may end. */
    } end;
    uint64_t caller; /* A return address in a handler that was passed on the way, or 0. */
};

/*
 * Runs `core` from its `address` to a return, and leaves it there, with the destination as its
 * `address`. It sets the model's `memory` itself. False when memory runs out.
 */
bool handler_run(struct image *image, const struct memory_reader *reader, struct core_model *core,
                 struct handler_result *result);

#endif
