/* What the RISC-V files share. */
#ifndef CPU_RISCV_H
#define CPU_RISCV_H

/* Slots. */
enum {
    ZERO = 0,
    RA = 1,
    SP = 2,
    GP = 3,
    TP = 4,
    T0 = 5,
    FP = 8,
    A0 = 10,
    PC = 32,
    MEPC,
    MCAUSE,
    MSCRATCH,
};

/* The major opcodes, by the names of the unprivileged specification. */
enum {
    LOAD = 0x03,
    LOAD_FP = 0x07,
    MISC_MEM = 0x0f,
    OP_IMM = 0x13,
    AUIPC = 0x17,
    OP_IMM_32 = 0x1b,
    STORE = 0x23,
    STORE_FP = 0x27,
    OP = 0x33,
    LUI = 0x37,
    MADD = 0x43,
    OP_FP = 0x53,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f,
    SYSTEM = 0x73,
};

extern const struct cpu_traps riscv_traps;

#endif
