/* The numbers by which an ELF header names its CPU, from the System V ABI. */
#ifndef CPU_ELF_MACHINES_H
#define CPU_ELF_MACHINES_H

enum {
    EM_SPARC = 2,
    EM_386 = 3,
    EM_68K = 4,
    EM_MIPS = 8,
    EM_PPC = 20,
    EM_PPC64 = 21,
    EM_ARM = 40,
    EM_SH = 42,
    EM_TRICORE = 44,
    EM_X86_64 = 62,
    EM_AVR = 83,
    EM_V850 = 87,
    EM_OPENRISC = 92,
    EM_XTENSA = 94,
    EM_MSP430 = 105,
    EM_BLACKFIN = 106,
    EM_ALTERA_NIOS2 = 113,
    EM_DSPIC30F = 118,
    EM_TI_C2000 = 141,
    EM_RX = 173,
    EM_AARCH64 = 183,
    EM_MICROBLAZE = 189,
    EM_ARCV2 = 195,
    EM_RL78 = 197,
    EM_RISCV = 243,
    EM_CSKY = 252,
};

#endif
