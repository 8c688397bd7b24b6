/* The instructions that mask interrupts, in Thumb and on RISC-V. cpu/cpu.h has those that unmask.
 */
#ifndef CPU_OPERATIONS_MASKING_H
#define CPU_OPERATIONS_MASKING_H

#include "cpu/instruction.h"

/*
 * `code` holds the instruction. `nonzero` has the slots known to hold a constant other than 0, and
 * is kept up to date: start with none, and give the instructions in order.
 */
bool cpu_masks_interrupts(const struct cpu *cpu, const struct instruction *instruction,
                          const uint8_t *code, bool big_endian, uint64_t *nonzero);

#endif
