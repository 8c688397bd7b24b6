/* Follows the paths through some code with symbolic values, for this folder alone. */
#ifndef UNWIND_SYMBOLIC_H
#define UNWIND_SYMBOLIC_H

#include "cpu/instruction.h"
#include "unwind/rule.h"

enum {
    SYMBOLIC_MAX_CELLS = 40
};

/* The registers and the stack on one path, in terms of the registers where it began. */
struct symbolic_state {
    const struct cpu *cpu;
    uint64_t pc;
    unsigned conditional_left; /* How many of the next instructions are conditional. */
    struct term registers[CPU_MAX_REGISTERS];
    size_t cell_count;
    struct cell {
        struct term address;
        struct term value;
    } cells[SYMBOLIC_MAX_CELLS];
};

void symbolic_start(struct symbolic_state *state, const struct cpu *cpu, uint64_t pc);
/* Applies the effects on registers and memory, but not on the PC. */
void symbolic_execute(struct symbolic_state *state, const struct instruction *instruction);
/* For an instruction that may not run: forgets what it would write, apart from SP. */
void symbolic_skip(struct symbolic_state *state, const struct instruction *instruction);
/* Forgets what a callee may change. */
void symbolic_pass_call(struct symbolic_state *state);

#endif
