/* One turn of a short loop, as a straight run of instructions, with the functions that it calls. */
#ifndef IMAGE_TRAITS_TURN_H
#define IMAGE_TRAITS_TURN_H

#include "cpu/operations/operations.h"
#include "image/module.h"

enum {
    TURN_MAX_STEPS = 64
};

struct loop {
    uint64_t start;
    uint64_t closing; /* The jump back to the start. */
    uint64_t end;
    uint64_t frame; /* The slots that point into its function's frame. */
};

struct step {
    uint64_t address;
    struct instruction instruction;
    struct operation operation;
    bool in_callee;
    bool on_stack; /* It loads from a frame, or stores to one. */
    /* It loads or stores a variable in a frame, and `operation` is a copy between two slots. */
    bool moves_variable;
};

struct turn {
    struct step steps[TURN_MAX_STEPS];
    size_t count;
    unsigned guarded;
    unsigned exits;
    unsigned returns;    /* Those exits that lead straight out of the function. */
    bool sets_variables; /* In the loop's own frame, as unoptimised code does. */
};

/*
 * Leaves out the blocks that only lead out of the loop, and takes both arms of any other choice.
 * Each variable in a frame gets a slot past those of the CPU. False where the loop is too long, or
 * holds what no polling loop would.
 */
bool turn_read(struct turn *turn, const struct module *module, struct loop loop);

bool step_read(const struct module *module, uint64_t address, struct step *step);
/* `frame` has the slots that point into the stack, and is kept up to date. */
bool step_touches_frame(const struct cpu *cpu, const struct step *step, uint64_t *frame);
/* Whether the code at an address runs to a return, with no call and no choice. */
bool module_returns_at_once(const struct module *module, uint64_t address);

static inline bool step_loads(const struct step *step)
{
    return step->operation.kind == OPERATION_LOAD || step->operation.kind == OPERATION_LOAD_BYTE;
}

static inline bool step_stores(const struct step *step)
{
    return step->operation.kind == OPERATION_STORE || step->operation.kind == OPERATION_STORE_BYTE;
}

#endif
