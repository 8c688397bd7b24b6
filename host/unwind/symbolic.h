/* Follows the paths through some code with symbolic values, for this folder alone. */
#ifndef UNWIND_SYMBOLIC_H
#define UNWIND_SYMBOLIC_H

#include "cpu/instruction.h"
#include "unwind/frame_rule.h"

enum {
    MACHINE_MAX_CELLS = 40
};

/* The registers and the stack on one path, in terms of the registers where it began. */
struct machine {
    const struct cpu *cpu;
    uint64_t pc;
    unsigned guarded; /* How many of the next instructions are conditional. */
    struct term registers[CPU_MAX_REGISTERS];
    size_t cell_count;
    struct cell {
        struct term address;
        struct term value;
    } cells[MACHINE_MAX_CELLS];
};

void machine_start(struct machine *machine, const struct cpu *cpu, uint64_t pc);
struct term machine_load(const struct machine *machine, struct term address);
void machine_store(struct machine *machine, struct term address, struct term value);
/* Applies the effects on registers and memory, but not on the PC. */
void machine_execute(struct machine *machine, const struct instruction *instruction);
/* For an instruction that may not run: forgets what it would write, apart from SP. */
void machine_skip(struct machine *machine, const struct instruction *instruction);
/* Forgets what a callee may change. */
void machine_call(struct machine *machine);

#endif
