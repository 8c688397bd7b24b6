/* What Arm's two instruction sets share. */
#ifndef CPU_ARM_H
#define CPU_ARM_H

#include "cpu/instruction.h"

enum {
    ARM_SP = 13,
    ARM_LR = 14,
    ARM_PC = 15,
};

extern const struct instruction_set a32_instructions;
extern const struct instruction_set thumb_instructions;

#endif
