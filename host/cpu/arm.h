/* What Arm's two instruction sets share. */
#ifndef CPU_ARM_H
#define CPU_ARM_H

#include "cpu/exceptions.h"
#include "cpu/instruction.h"

enum {
    ARM_SP = 13,
    ARM_LR = 14,
    ARM_PC = 15,
    /* Not on Cortex-M. The registers of each mode follow. */
    ARM_CPSR,
    ARM_BANKED,
    ARM_SLOT_COUNT = ARM_BANKED + 17,
};

extern const struct cpu_debug arm_debug;
extern const struct cpu_traps arm_traps;
extern const struct cpu_debug cortex_m_debug;
extern const struct instruction_set a32_instructions;
extern const struct instruction_set thumb_instructions;
extern const struct cpu_exceptions cortex_m_exceptions;
extern const struct cpu_vector_table cortex_m_vector_table;

/* A load or store with an immediate offset. With no `slots`, only the base's update is noted. */
void arm_indexed(struct instruction *result, bool load, uint64_t slots, unsigned base,
                 int64_t offset, bool before, bool updates);
void arm_multiple(struct instruction *result, bool load, uint64_t slots, unsigned base, bool up,
                  bool before, bool updates);
/* Floating point among them. Both sets encode these alike. */
void arm_coprocessor(struct instruction *result, uint32_t word);
/* Turns any write to the PC into the jump that it is. */
void arm_note_jumps(struct instruction *result);

#endif
