/*
 * Whether an instruction computes, loads or stores, and from which registers: what
 * cpu/instruction.h leaves out, because unwinding has no use for it. Only the simple instructions
 * that make up a polling or copying loop are described.
 */
#ifndef CPU_OPERATIONS_OPERATIONS_H
#define CPU_OPERATIONS_OPERATIONS_H

#include "cpu/instruction.h"

enum operation_kind {
    OPERATION_UNKNOWN,
    OPERATION_COMPUTE, /* Or compare, jump or do nothing. */
    OPERATION_LOAD,    /* Or read a timer of the core. */
    OPERATION_LOAD_BYTE,
    OPERATION_STORE,
    OPERATION_STORE_BYTE,
};

struct operation {
    enum operation_kind kind;
    uint64_t reads; /* The slots that make its result, or its address. */
    uint64_t writes;
    /* Where it only moves one register to or from `reads` + `offset`: that slot. Else 0. */
    uint64_t moves;
    int64_t offset;
};

/* `code` holds the instruction. On a CPU with no table here, every kind is unknown. */
struct operation cpu_operation(const struct cpu *cpu, const struct instruction *instruction,
                               const uint8_t *code, bool big_endian);

#endif
